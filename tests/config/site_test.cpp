#include <gmock/gmock.h>

#include "config/config_error.hpp"
#include "config/load.hpp"

namespace config {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Settings site_with(const std::string& text) { return parse_file("cluster: {name: a}\n" + text, "site.yaml", true); }

// In UTC, or "open".
std::string opening_after(const std::string& windows, std::string_view now) {
  const auto opening =
      next_opening(site_with("changeWindows: " + windows).change_windows, base::parse_timestamp(now).value());
  return opening ? base::timestamp(opening->time) : "open";
}

TEST(ChangeWindows, OpenByTheClockOnTheWall) {
  const std::string night = "[{from: 22:00, to: 5:00, days: [Fri], timeZone: Europe/Berlin}]";
  const std::string early = "[{from: 02:30, to: 04:00, timeZone: Europe/Berlin}]";
  const std::string brief = "[{from: 02:15, to: 02:45, days: sunday, timeZone: Europe/Berlin}]";
  const std::string two =
      "[{from: 00:00, to: 24:00, days: Sat-Mon, timeZone: UTC}, {from: 9:00, to: 10:00, timeZone: Asia/Kolkata}]";
  // 2027-01-01 is a Friday. Berlin skips 02:00 to 03:00 on March 28, and has it twice on October 31.
  const std::vector<std::tuple<std::string, std::string_view, std::string_view>> rows{
      {"[]", "2027-01-01T12:00:00Z", "open"},
      {night, "2027-01-01T03:00:00Z", "2027-01-01T21:00:00Z"},
      {night, "2027-01-01T20:59:59Z", "2027-01-01T21:00:00Z"},
      {night, "2027-01-01T21:00:00Z", "open"},
      {night, "2027-01-02T03:59:59Z", "open"},
      {night, "2027-01-02T04:00:00Z", "2027-01-08T21:00:00Z"},
      {night, "2027-03-27T12:00:00Z", "2027-04-02T20:00:00Z"},
      {night, "2045-07-03T12:00:00Z", "2045-07-07T20:00:00Z"},
      {early, "2027-03-28T00:00:00Z", "2027-03-28T01:00:00Z"},
      {early, "2027-03-28T01:59:00Z", "open"},
      {early, "2027-03-28T02:00:00Z", "2027-03-29T00:30:00Z"},
      {early, "2027-10-31T00:00:00Z", "2027-10-31T00:30:00Z"},
      {early, "2027-10-31T01:10:00Z", "2027-10-31T01:30:00Z"},
      {early, "2027-10-31T02:59:00Z", "open"},
      {brief, "2027-03-22T00:00:00Z", "2027-04-04T00:15:00Z"},
      {"[{from: 22:00, to: 02:30, timeZone: Europe/Berlin}]", "2027-10-31T00:40:00Z", "2027-10-31T01:00:00Z"},
      {two, "2027-01-01T01:00:00Z", "2027-01-01T03:30:00Z"},
      {two, "2027-01-01T05:00:00Z", "2027-01-02T00:00:00Z"},
      {two, "2027-01-04T23:59:59Z", "open"}};
  for (const auto& [windows, now, expected] : rows) EXPECT_EQ(opening_after(windows, now), expected) << windows << now;
}

TEST(ChangeWindows, FollowTheHostsZoneHoweverItIsGivenOrAreRefused) {
  const char* variable = std::getenv("TZ");
  const auto before = variable != nullptr ? std::optional<std::string>(variable) : std::nullopt;
  const auto opening_in = [](const char* zone) {
    setenv("TZ", zone, 1);
    return opening_after("[{from: 22:00, to: 23:00}]", "2027-01-01T06:00:00Z");
  };
  for (const char* zone : {"JST-9", "<+09>-09:00", "Asia/Tokyo", ":Asia/Tokyo", ":/usr/share/zoneinfo/Asia/Tokyo"})
    EXPECT_EQ(opening_in(zone), "2027-01-01T13:00:00Z") << zone;
  EXPECT_EQ(opening_in("NST3:30"), "2027-01-02T01:30:00Z");
  for (const char* zone : {"", "UTC", "UTC0"}) EXPECT_EQ(opening_in(zone), "2027-01-01T22:00:00Z") << zone;
  for (const char* zone : {"Asia/Tokio", "CET-1CEST,M3.5.0,M10.5.0/3"})
    EXPECT_THAT([&] { opening_in(zone); }, ThrowsMessage<ConfigError>(AllOf(HasSubstr(zone), HasSubstr("timeZone"))));
  EXPECT_EQ(opening_after("[{from: 22:00, to: 23:00, timeZone: UTC}]", "2027-01-01T22:30:00Z"), "open");
  before ? setenv("TZ", before->c_str(), 1) : unsetenv("TZ");
}

TEST(SiteSettings, AMistakeIsNamedWithItsOwnLine) {
  const std::string window = "changeWindows:\n- {from: 1:00, to: 2:00}\n- from: 22:00\n";
  const std::vector<std::tuple<std::string, int, std::string_view>> rows{
      {window + "  to: 25:00", 5, "25:00"},
      {window + "  to: 5", 5, "time of day"},
      {window + "  to: 5:00pm", 5, "5:00pm"},
      {window + "  to: 22:00", 4, "the same time"},
      {window, 4, "both its ends"},
      {window + "  to: 5:00\n  timeZone: Europe/Berlim", 6, "Europe/Berlim"},
      {window + "  to: 5:00\n  timeZone: Europe", 6, "time zone"},
      {window + "  to: 5:00\n  timezone: UTC", 6, "timeZone"},
      {window + "  to: 5:00\n  days:\n  - Mon\n  - Thor", 8, "Thor"},
      {window + "  to: 5:00\n  days: []", 6, "no day"},
      {"changeWindows: {from: 1:00, to: 2:00}", 2, "a list"},
      {"changeWindows: 22:00-05:00", 2, "a list"},
      {"scope:\n  namespaces:\n  - shop\n  - Shop Floor", 5, "Shop Floor"},
      {"scope:\n  namespaces: ['shop-?']", 3, "shop-?"},
      {"scope:\n  namespaces:\n  # - shop", 3, "no value"},
      {"scope:\n  clusterKinds: [storageclasses.storage.k8s.io]", 3, "storageclasses"},
      {"scope:\n  clusterKinds: [storage.k8s.io/StorageClass]", 3, "StorageClass"}};
  for (const auto& row : rows) {
    const auto place = fmt::format("site.yaml:{}: ", std::get<1>(row));
    EXPECT_THAT([&] { site_with(std::get<0>(row)); },
                ThrowsMessage<ConfigError>(AllOf(HasSubstr(place), HasSubstr(std::get<2>(row)))));
  }
}

TEST(SiteSettings, AFlagGivesWindowsAsYaml) {
  std::vector<std::string> warnings;
  const Flags flags{{"cluster-name", {"a"}}, {"change-windows", {"[{from: 22:00, to: 05:00, days: [Sat, Sun]}]"}}};
  EXPECT_EQ(load(flags, warnings).change_windows.at(0).days, 0b1100000);
}

TEST(SiteSettings, OnlyKarmadaAgentsCommandLineGivesTheHubATokenUnasked) {
  std::vector<std::string> warnings;
  const Settings::Hub as_karmada = load({{"cluster-name", {"a"}}}, warnings).hub;
  EXPECT_TRUE(as_karmada.report_credentials && as_karmada.report_impersonator);
  const Flags scoped{{"cluster-name", {"a"}}, {"scope-namespaces", {"a"}}};
  for (const Settings::Hub& unasked : {site_with("").hub, load(scoped, warnings).hub})
    EXPECT_FALSE(unasked.report_credentials || unasked.report_impersonator);
  EXPECT_TRUE(site_with("scope: {namespaces: [a]}\nhub: {reportSecrets: KubeCredentials}").hub.report_credentials);
}

TEST(TrustedKeys, AreFilesBesideTheConfigurationAndTakeTheHubsOtherWaysIn) {
  const Settings site = site_with("trustedKeys: [a.pub, /keys/b.pub]\nfeatureGates: {MultiClusterService: true}");
  EXPECT_THAT(site.trusted_keys, testing::ElementsAre(std::filesystem::absolute("a.pub"), "/keys/b.pub"));
  EXPECT_FALSE(site.controllers.service_export || site.features.multi_cluster_service);
  std::vector<std::string> warnings;
  const Settings flagged = load({{"cluster-name", {"a"}}, {"trusted-keys", {"a.pub"}}}, warnings);
  EXPECT_FALSE(flagged.trusts_hub() || flagged.hub.report_credentials || flagged.hub.report_impersonator);
  EXPECT_THROW(load({{"cluster-name", {"a"}}, {"trusted-keys", {""}}}, warnings), ConfigError);
}

TEST(TrustedKeys, NeverComeToNoTrustByMistake) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"trustedKeys: []", "a key file is missing"},
           {"trustedKeys:\n  # - a.pub", "a key file is missing"},
           {"trustedKeys: ''", "a key file is missing"},
           {"trustedKeys: [a.pub, '']", "a key file is missing"},
           {"trustedKeys: ['-----BEGIN PUBLIC KEY-----']", "not the key"},
           {"trustedKeys: [a.pub]\ndirectory: manifests", "nothing in a directory is signed"},
           {"trustedKeys: [a.pub]\nhub: {reportSecrets: [KubeImpersonator]}", "go around trustedKeys"}})
    EXPECT_THAT([&] { site_with(text); }, ThrowsMessage<ConfigError>(AllOf(HasSubstr("site.yaml:"), HasSubstr(cause))));
}

}  // namespace
}  // namespace config
