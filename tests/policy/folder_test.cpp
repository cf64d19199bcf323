#include "policy/folder.hpp"

#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"

namespace policy {
namespace {

TEST(Folder, WhatAVolumeKeepsAtItsRootIsNoPartOfIt) {
  support::Scratch volume;
  for (const char* name : {"lost+found/#12.yaml", "$RECYCLE.BIN/S-1/$R0.yaml", "System Volume Information/a.json",
                           "#recycle/old.yaml", ".Trash-1000/old.yaml", "README.md"}) {
    volume.write(name, "deleted: true");
  }
  EXPECT_TRUE(is_there_but_unused(volume.path()));
  volume.write("SITE.YAML", "a: [");
  EXPECT_FALSE(is_there_but_unused(volume.path()));
  EXPECT_EQ(read_folder(volume.path()).files.size(), 1U);
}

TEST(Folder, OneThatMayBeMissingItsRulesIsNotUnused) {
  const support::Scratch linked;
  std::filesystem::create_symlink(linked.path() / "unmounted", linked.path() / "rules");
  EXPECT_FALSE(is_there_but_unused(linked.path()));
  const support::Scratch nested;
  std::filesystem::create_directory(nested.path() / "rules");
  EXPECT_FALSE(is_there_but_unused(nested.path()));
  EXPECT_FALSE(is_there_but_unused(nested.path() / "missing"));
}

}  // namespace
}  // namespace policy
