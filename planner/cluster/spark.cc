// The driver is a child process. It answers each request with frames, up to a kStepDone or a failure. Its
// standard error is Spark's log. Numbers are of four bytes and big-endian, and text is its size and its
// bytes.
//
//   request := count (text(name) text(path))*        all the files to ship, or none if they have not changed
//              step partitions count task_set*
//   task_set := text(program) tasks repeatable count (step first_partition broadcast)*

#include "planner/cluster/spark.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "planner/cluster/messages.h"
#include "planner/cluster/shipment.h"
#include "storage/base/module.h"
#include "storage/base/process.h"
#include "storage/base/words.h"
#include "storage/fs/paths.h"

namespace tenon::plan::cluster {
namespace {

constexpr std::chrono::seconds kPatience(30);

class RequestWriter {
 public:
  void Number(size_t number) {
    bytes_.resize(bytes_.size() + sizeof(uint32_t));
    PutBigEndian(bytes_.data() + bytes_.size() - sizeof(uint32_t), static_cast<uint32_t>(number));
  }

  void Text(std::string_view text) {
    Number(text.size());
    bytes_ += text;
  }

  void Files(const Shipment& files) {
    Number(files.size());
    for (const auto& [name, path] : files) {
      Text(name);
      Text(path);
    }
  }

  void Tasks(const StepRequest& request) {
    Number(request.step);
    Number(request.partitions);
    Number(request.sets.size());
    for (const StepRequest::TaskSet& set : request.sets) {
      Text(set.program);
      Number(set.tasks);
      Number(set.repeatable ? 1 : 0);
      Number(set.reads.size());
      for (const StepRequest::Read& read : set.reads) {
        Number(read.step);
        Number(read.first_partition);
        Number(read.broadcast ? 1 : 0);
      }
    }
  }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

File CreateLog(const std::string& folder) {
  constexpr std::string_view kExtension = ".log";
  std::string path = JoinPath(folder, fmt::format("tenon-spark-XXXXXX{}", kExtension));
  const int descriptor = ::mkostemps(path.data(), kExtension.size(), O_CLOEXEC);
  if (descriptor < 0) throw SystemError("create Spark's log in", folder);
  return {descriptor, path};
}

class SparkCluster final : public Cluster {
 public:
  explicit SparkCluster(SparkOptions options) : Cluster(options.tasks), options_(std::move(options)) {}

  ~SparkCluster() override {
    try {
      Stop(kPatience);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only the end of the log is lost
    }
  }

  void Run(const StepRequest& request, const std::stop_token& stop, const FrameCallback& receive) override {
    if (!driver_) Start();
    RequestWriter writer;
    const Shipment files = FilesInUse();
    writer.Files(std::exchange(shipped_, files) == files ? Shipment() : files);
    writer.Tasks(request);

    std::string last_frame;
    try {
      last_frame = Converse(writer.bytes(), stop, receive);
    } catch (...) {
      // After a signal, this process has two seconds in which to remove what the job has staged.
      Stop(std::chrono::milliseconds(1200));
      throw;
    }
    const std::string_view payload = std::string_view(last_frame).substr(kFrameHeaderBytes);
    if (DestinationOf(last_frame) == kTaskFailure) ThrowFailure(payload);
    if (DestinationOf(last_frame) == kStepDone) return;
    Stop(kPatience);
    throw WithLog(Error("{}", Printable(payload, 2000)));
  }

  std::string Remark() const override {
    return log_ ? fmt::format("Spark's log is in {}\n", Printable(log_->name(), 1000)) : "";
  }

 private:
  void Start() {
    ProcessSpec spec{"Spark",
                     {PrivateFolder() / "spark" / "submit", std::to_string(options_.task_memory_bytes),
                      "--master", options_.master}};
    for (const std::string& setting : options_.settings)
      spec.arguments.insert(spec.arguments.end(), {"--conf", setting});
    driver_.emplace(spec, [this](std::string_view text) {
      if (!log_) log_ = CreateLog(options_.log_folder);
      log_->Write(text);
    });
    shipped_.clear();
  }

  // Sends `request`, passes on the tasks' frames, and returns the frame that ends the step.
  std::string Converse(std::string_view request, const std::stop_token& stop, const FrameCallback& receive) {
    std::string pending;
    while (!driver_->ended()) {
      if (stop.stop_requested()) throw Cancelled();
      pending += driver_->Exchange(request);
      std::string_view rest = pending;
      while (rest.size() >= kFrameHeaderBytes && rest.size() >= kFrameHeaderBytes + PayloadBytesOf(rest)) {
        const std::string_view frame = rest.substr(0, kFrameHeaderBytes + PayloadBytesOf(rest));
        if (DestinationOf(frame) != kToCoordinator && DestinationOf(frame) != kTaskReport)
          return std::string(frame);
        receive(frame);
        rest.remove_prefix(frame.size());
      }
      pending.erase(0, pending.size() - rest.size());
    }
    throw WithLog(driver_->Failure());
  }

  Error WithLog(Error error) const {
    return log_ ? std::move(error).Note("Spark's log is in {}", Printable(log_->name(), 1000)) : error;
  }

  // The end of its input tells the driver to stop Spark. If it takes too long it is killed, and the cluster's
  // manager then ends the application.
  void Stop(std::chrono::milliseconds patience) {
    if (!driver_) return;
    driver_->CloseInput();
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!driver_->ended() && std::chrono::steady_clock::now() < deadline) driver_->Read();
    driver_.reset();
  }

  SparkOptions options_;
  std::optional<File> log_;
  std::optional<Process> driver_;
  Shipment shipped_;
};

}  // namespace

std::unique_ptr<Cluster> MakeSparkCluster(SparkOptions options) {
  return std::make_unique<SparkCluster>(std::move(options));
}

}  // namespace tenon::plan::cluster
