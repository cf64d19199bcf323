#pragma once

#include "tests/e2e/harness/site.hpp"

namespace e2e {

// A site whose tests stand in for the controllers of Jobs and Deployments.
class Releases : public Site {
 protected:
  [[nodiscard]] Json job(std::string_view name, std::string_view image = "migrate:1") const;
  [[nodiscard]] Json app(std::string_view image, std::string_view name = "app") const {
    return deployment(name, 2, image);
  }
  // Of a Job or a Deployment in the member; empty if there is none.
  static std::string live_image(const Json& object);
  static void await_image(const Json& object, std::string_view image);
  static void finish(const Json& job, bool succeeded = true);
  static void become_ready(const Json& deployment);
  // Waits until the Work is Ready at its present generation.
  static void await_ready_work(const Json& work);
};

}  // namespace e2e
