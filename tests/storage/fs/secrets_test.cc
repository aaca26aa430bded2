#include "storage/fs/secrets.h"

#include <gtest/gtest.h>

#include "storage/base/error.h"

namespace tenon {
namespace {

TEST(Secrets, AreTakenOutAndFoundAgain) {
  struct Case {
    std::string typed;
    std::string concealed;
    UrlSecrets secrets;
  };
  const std::vector<Case> cases = {
      {"https://a:b@c@one:8/x@y.csv?s=1/2#f", "https://hidden@one:8/x@y.csv", {"a:b@c", "s=1/2"}},
      {"https://one:8/x.csv?s=2", "https://hidden2@one:8/x.csv", {"", "s=2"}},
      {"s3a://KEY:se/cr+et@two/part-?", "s3a://hidden@two/part-?", {"KEY:se/cr+et", ""}},
      {"webhdfs://[::1]/p?.csv?delegation=t", "webhdfs://hidden@[::1]/p?.csv", {"", "delegation=t"}},
      {"s3://bucket/ann@host:1/a?b=c", "s3://bucket/ann@host:1/a?b=c", {}},
      {"http://host:80/ann@x", "http://host:80/ann@x", {}},
  };
  for (const Case& one : cases) {
    EXPECT_EQ(ConcealSecrets(one.typed), one.concealed);
    EXPECT_EQ(ConcealSecrets(one.concealed), one.concealed);
    EXPECT_EQ(SecretsOf(one.concealed + "/below"), one.secrets) << one.typed;
  }
  EXPECT_EQ(ConcealSecrets("local/a:b@c?d"), "local/a:b@c?d");
}

TEST(Secrets, GoToNoOtherHost) {
  ConcealSecrets("https://ann:pw@three/");
  EXPECT_THROW(SecretsOf("https://hidden@four/"), Error);
}

TEST(Secrets, AreMaskedInText) {
  EXPECT_EQ(MaskSecrets("cp s3://k:s@b/x 'http://h/a b?s=1'; -- ://"),
            "cp s3://***@b/x 'http://h/a b?***'; -- ://");
}

}  // namespace
}  // namespace tenon
