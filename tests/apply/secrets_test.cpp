#include "apply/secrets.hpp"

#include "base/text.hpp"
#include "tests/apply/works.hpp"

namespace apply {
namespace {

Json secret_with(std::string_view rest) { return yaml(fmt::format("{{apiVersion: v1, kind: Secret, {}}}", rest)); }

TEST(Redaction, HidesAValueInEveryFormThatAServerMayQuote) {
  const struct {
    const char* secret;
    const char* message;
    const char* shown;
  } cases[] = {
      {"data: {a: aHVudGVyMg==}", "aHVudGVyMg== is hunter2, hunter2", "*** is ***, ***"},
      {"stringData: {a: hunter2}", "aHVudGVyMg== is hunter2", "*** is ***"},
      {R"(stringData: {a: "say \"it\"\n"})", R"(got "say \"it\"\n")", R"(got "***")"},
      {"data: {a: aHVudGVyMgo=}", "hunter2 is weak", "*** is weak"},
      {"stringData: {a: hunter, b: hunter2000}", "got hunter2000", "got ***"},
      {"stringData: {pin: 123456}", "cannot read 123456", "cannot read ***"},
      {"data: {a: {b: [hunter2]}}", "got [hunter2]", "got [***]"},
      {"stringData: {a: is, b: ''}", R"(this value is "is")", R"(this value is "***")"},
  };
  for (const auto& c : cases) EXPECT_EQ(redacted(c.message, secret_with(c.secret)), c.shown) << c.secret;
}

TEST(Redaction, LeavesNamesKeysAndOtherKindsAlone) {
  EXPECT_EQ(redacted("login: bad password", secret_with("metadata: {name: login}, stringData: {password: hunter2}")),
            "login: bad password");
  EXPECT_EQ(redacted("got hunter2", yaml("{apiVersion: v1, kind: ConfigMap, data: {a: hunter2}}")), "got hunter2");
}

TEST(Masks, ShowOnlyWhetherEachValueDiffers) {
  for (const char* map : {"data", "stringData"}) {
    Json before = secret_with(fmt::format("{}: {{same: a, changed: b, gone: c}}", map));
    Json after = secret_with(fmt::format("{}: {{same: a, changed: d, new: e}}", map));
    mask_secrets(before, after);
    EXPECT_EQ(base::at(before, {map}), yaml("{same: '***', changed: '*** (before)', gone: '***'}"));
    EXPECT_EQ(base::at(after, {map}), yaml("{same: '***', changed: '*** (after)', new: '***'}"));
  }
}

TEST(Masks, CoverASecretThatIsOnlyOnOneSideAndKubectlsCopyOfIt) {
  for (const bool created : {false, true}) {
    Json secret = secret_with(
        "data: {a: hunter2}, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}");
    Json absent;
    created ? mask_secrets(absent, secret) : mask_secrets(secret, absent);
    EXPECT_THAT(base::to_json(secret), testing::Not(HasSubstr("hunter2")));
    EXPECT_TRUE(absent.is_null());
  }
}

std::string shown_annotation(Json object, std::string_view value) {
  Json absent;
  base::ensure(object, {"metadata", "annotations", "example.com/note"}) = value;
  mask_secrets(object, absent);
  return std::string(base::text(object, {"metadata", "annotations", "example.com/note"}));
}

TEST(Masks, CoverACopyInAnyAnnotationOfASecret) {
  const Json secret = secret_with("data: {a: aHVudGVyMg==}, stringData: {pin: '42'}");
  const std::string earlier = R"({"data":{"a":"b2xk"}})";
  for (const std::string& copy :
       std::vector<std::string>{"it is hunter2", "aHVudGVyMg==", "42", earlier, "data:\n  a: b2xk",
                                base::to_base64(earlier), "H4sIAAAA", std::string(64, 'f')}) {
    EXPECT_EQ(shown_annotation(secret, copy), "***") << copy;
  }
  for (const char* plain : {"true", "Ask the payments team, in room 421", "https://example.com/runbooks/login"})
    EXPECT_EQ(shown_annotation(secret, plain), plain);
}

TEST(Masks, CoverASecretInAnAnnotationOfAnotherKind) {
  const Json map = yaml("{apiVersion: v1, kind: ConfigMap}");
  const std::string copy = R"({"kind": "Secret", "data": {"a": "b2xk"}})";
  for (const std::string& form : {copy, base::to_json(Json(copy)), base::to_base64(copy)})
    EXPECT_EQ(shown_annotation(map, form), "***") << form;
  EXPECT_EQ(shown_annotation(map, "kind: Secret\nstringData:\n  a: old"), "***");
  const std::string reference = R"({"metadata": {}, "spec": {"from": {"kind": "Secret", "name": "login"}}})";
  EXPECT_EQ(shown_annotation(map, reference), reference);
}

TEST(Masks, CoverValuesThatWereMistakenlyNotWrittenAsAMap) {
  for (const char* error : {"stringData: 'password:hunter2'", "data: [{password: hunter2}]"}) {
    Json absent;
    Json secret = secret_with(error);
    mask_secrets(absent, secret);
    EXPECT_THAT(base::to_json(secret), testing::Not(HasSubstr("hunter2")));
  }
}

TEST(Masks, LeaveOtherKindsAlone) {
  Json absent;
  Json map = yaml("{apiVersion: v1, kind: ConfigMap, data: {a: plain}}");
  mask_secrets(absent, map);
  EXPECT_EQ(base::text(map, {"data", "a"}), "plain");
}

}  // namespace
}  // namespace apply
