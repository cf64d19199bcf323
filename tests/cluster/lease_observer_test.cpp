#include "cluster/lease_observer.hpp"

#include <gmock/gmock.h>

namespace cluster {
namespace {

using namespace std::chrono_literals;

constexpr base::Clock::time_point kFirstSight{1000h};
constexpr base::WallTime kServerTime{1'000'000'000s};

base::Json lease_renewed_at(base::WallTime time, std::string_view holder = "rival", std::int64_t seconds = 15) {
  base::Json lease;
  base::ensure(lease, {"spec"}) = base::Object{
      {"holderIdentity", holder}, {"leaseDurationSeconds", seconds}, {"renewTime", base::micro_timestamp(time)}};
  return lease;
}

TEST(LeaseObserver, ALeaseThatStopsChangingLastsItsDurationFromWhenItWasSeen) {
  LeaseObserver observer;
  base::Json lease = lease_renewed_at(kServerTime, "rival", 40);
  observer.see(lease, kFirstSight, kServerTime);
  base::ensure(lease, {"metadata", "resourceVersion"}) = "2";
  observer.see(lease, kFirstSight + 30s, kServerTime + 30s);
  EXPECT_TRUE(observer.held(kFirstSight + 40s - 1ms));
  EXPECT_FALSE(observer.held(kFirstSight + 40s));
}

TEST(LeaseObserver, AMissingOrReleasedLeaseIsFreeAtOnce) {
  EXPECT_FALSE(LeaseObserver().held(kFirstSight));
  for (const base::Json& free : {base::Json(), lease_renewed_at(kServerTime, "")}) {
    LeaseObserver observer;
    observer.see(lease_renewed_at(kServerTime), kFirstSight);
    observer.see(free, kFirstSight + 1s);
    EXPECT_FALSE(observer.held(kFirstSight + 1s)) << free;
  }
}

TEST(LeaseObserver, AStepOfTheHoldersClockOrTheServersBreaksNoLease) {
  const std::vector<std::pair<std::chrono::hours, std::chrono::hours>> steps{
      {-24h, 0h}, {24h, 0h}, {0h, -24h}, {0h, 24h}};
  for (const auto& [holder, server] : steps) {
    LeaseObserver observer;
    observer.see(lease_renewed_at(kServerTime), kFirstSight, kServerTime);
    observer.see(lease_renewed_at(kServerTime + 2s + holder), kFirstSight + 2s, kServerTime + 2s + server);
    EXPECT_EQ(observer.expires(), kFirstSight + 17s) << holder.count() << " " << server.count();
  }
}

TEST(LeaseObserver, ADeadHolderWhoseClockRanAheadKeepsItNoLonger) {
  LeaseObserver observer;
  observer.see(lease_renewed_at(kServerTime + 24h), kFirstSight, kServerTime);
  EXPECT_EQ(observer.expires(), kFirstSight + 15s);
}

TEST(LeaseObserver, ALeaseThatLooksLongDeadGetsOneRenewalsTimeToShowLife) {
  LeaseObserver observer;
  observer.see(lease_renewed_at(kServerTime - 24h), kFirstSight, kServerTime);
  EXPECT_TRUE(observer.held(kFirstSight + 2400ms));
  EXPECT_FALSE(observer.held(kFirstSight + 5s));
  observer.see(lease_renewed_at(kServerTime - 24h + 2s), kFirstSight + 2s, kServerTime + 2s);
  EXPECT_EQ(observer.expires(), kFirstSight + 17s);
}

TEST(LeaseObserver, WithoutTheServersTimeAnOldLeaseGetsItsWholeDuration) {
  LeaseObserver observer;
  observer.see(lease_renewed_at(kServerTime - 24h), kFirstSight);
  EXPECT_EQ(observer.expires(), kFirstSight + 15s);
}

TEST(LeaseObserver, AnAbsurdDurationDoesNotWrapAround) {
  for (const std::int64_t seconds :
       {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()}) {
    LeaseObserver observer;
    observer.see(lease_renewed_at(kServerTime, "rival", seconds), kFirstSight, kServerTime);
    EXPECT_EQ(observer.held(kFirstSight + 1h), seconds > 0);
  }
}

}  // namespace
}  // namespace cluster
