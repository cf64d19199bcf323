#include "store/directory_lock.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace store {
namespace {

TEST(DirectoryLock, CreatesAMissingDirectoryForItsOwnerAlone) {
  const support::Scratch scratch;
  for (const char* name : {"state", "var/lib/state", "slashed/"}) {
    const DirectoryLock lock(scratch.path() / name);
    EXPECT_EQ(std::filesystem::status(scratch.path() / name).permissions(), std::filesystem::perms::owner_all) << name;
  }
}

TEST(DirectoryLock, KeepsASecondAgentOutUntilTheFirstIsGone) {
  const support::Scratch scratch;
  std::optional<DirectoryLock> first(scratch.path());
  DirectoryLock second(scratch.path() / ".");
  EXPECT_TRUE(first->try_acquire());
  EXPECT_FALSE(second.try_acquire());
  first.reset();
  EXPECT_TRUE(second.try_acquire());
}

TEST(DirectoryLock, OnlyTheNextHolderOfTheSameDirectoryInheritsTheId) {
  const support::Scratch scratch;
  std::optional<DirectoryLock> first(scratch.path());
  DirectoryLock second(scratch.path());
  DirectoryLock elsewhere(scratch.path() / "other");
  ASSERT_TRUE(first->try_acquire());
  ASSERT_FALSE(second.try_acquire());
  ASSERT_TRUE(elsewhere.try_acquire());
  const std::string id = first->holder_id();
  EXPECT_NE(second.holder_id(), id);
  EXPECT_NE(elsewhere.holder_id(), id);

  first.reset();
  ASSERT_TRUE(second.try_acquire());
  EXPECT_EQ(second.holder_id(), id);
}

TEST(DirectoryLock, WhatCannotBeLockedStopsNobodyAndSharesNoId) {
  support::Scratch scratch;
  for (const auto& unusable : {std::filesystem::path(), scratch.write("file", "") / "state"}) {
    DirectoryLock first(unusable);
    DirectoryLock second(unusable);
    EXPECT_TRUE(first.try_acquire());
    EXPECT_TRUE(second.try_acquire());
    EXPECT_NE(first.holder_id(), second.holder_id());
  }
}

}  // namespace
}  // namespace store
