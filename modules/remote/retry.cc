#include "modules/remote/retry.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <random>
#include <utility>

#include "modules/remote/url.h"
#include "storage/base/ascii.h"
#include "storage/base/stop.h"
#include "storage/base/words.h"
#include "storage/data/memory_guard.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"

namespace tenon::remote {
namespace {

thread_local bool cleaning_up = false;

// Until some server has answered, a connection that cannot be made is most likely a slip in the address.
std::atomic<bool> any_answer = false;

int MostAttempts(RequestFailure::Kind kind) {
  constexpr int kFew = 3;
  constexpr int kMany = 9;
  if (kind == RequestFailure::Kind::kFinal) return 1;
  return cleaning_up || (kind == RequestFailure::Kind::kUnreachable && !any_answer) ? kFew : kMany;
}

// The pause is random, so that the requests which failed together do not return together.
std::chrono::milliseconds PauseAfter(int attempts) {
  const unsigned longest = 100U << (attempts - 1);
  return std::chrono::milliseconds(longest / 2 + std::random_device()() % (longest / 2));
}

// A server may repeat a token or a password in its refusal.
std::string Scrubbed(std::string text, const UrlSecrets& secrets) {
  constexpr size_t kLeastSecretBytes = 6;
  const std::string all = secrets.user_info + "&" + secrets.query;
  for (size_t begin = 0, end = 0; begin < all.size(); begin = end + 1) {
    end = std::min(all.find_first_of(":&=", begin), all.size());
    const std::string word = all.substr(begin, end - begin);
    for (const std::string& secret : {word, UnescapeUrl(word)}) {
      if (secret.size() < kLeastSecretBytes) continue;
      for (size_t at = 0; (at = text.find(secret, at)) != kNowhere; at += 3)
        text.replace(at, secret.size(), "***");
    }
  }
  return MaskSecrets(text);
}

Error ErrorOf(const RequestFailure& failure, std::string_view action, const std::string& path, int attempts) {
  constexpr size_t kMostReasonCharacters = 300;
  const std::string reason = Scrubbed(failure.reason.substr(0, failure.reason.find('\n')), SecretsOf(path));
  Error error("cannot {} '{}': {}", action, InputName(path), Printable(reason, kMostReasonCharacters));
  if (attempts > 1) error = std::move(error).Note("it was tried {} times", attempts);
  if (!failure.help.empty()) return std::move(error).Help("{}", failure.help);
  if (failure.kind == RequestFailure::Kind::kFinal) return error;
  return std::move(error).Help("check the address and the server, and run the job again");
}

}  // namespace

RequestFailure::Kind KindOfStatus(int http_status) {
  const bool passing = http_status == 408 || http_status == 429 || http_status == 500 ||
                       (http_status >= 502 && http_status <= 504);
  return passing ? RequestFailure::Kind::kPassing : RequestFailure::Kind::kFinal;
}

std::chrono::seconds StallTimeout() {
  constexpr unsigned kUsualSeconds = 20;
  const char* const chosen = std::getenv("TENON_REMOTE_TIMEOUT");
  const std::string_view text = chosen != nullptr ? chosen : "";
  if (text.empty()) return std::chrono::seconds(kUsualSeconds);
  uint16_t seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || seconds == 0)
    throw Error("TENON_REMOTE_TIMEOUT must be a whole number of seconds, not '{}'", Printable(text));
  return std::chrono::seconds(seconds);
}

void Retrying(std::string_view action, const std::string& path, FunctionRef<void()> attempt) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point deadline;
  for (int attempts = 1;; ++attempts) {
    CheckStop();
    try {
      attempt();
      any_answer = true;
      return;
    } catch (const RequestFailure& failure) {
      CheckStop();
      if (attempts == 1) deadline = Clock::now() + 2 * StallTimeout();
      if (attempts >= MostAttempts(failure.kind) || Clock::now() > deadline)
        throw ErrorOf(failure, action, path, attempts);
    }
    SleepUnlessStopped(PauseAfter(attempts));
  }
}

void CleanUp(FunctionRef<void()> steps) noexcept {
  const StopScope unstoppable({});
  const RefusalPause pause;
  const bool outer = std::exchange(cleaning_up, true);
  try {
    steps();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  cleaning_up = outer;
}

}  // namespace tenon::remote
