#pragma once

namespace e2e {

// What the test program takes besides GoogleTest's options.
struct Options {
  // Of the random test.
  unsigned steps = 400;
  unsigned seed = 1;
};

const Options& options();

}  // namespace e2e
