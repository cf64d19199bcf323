#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace e2e {

// A mutating admission webhook on loopback, which the member asks about one namespace for as long as it lives.
class AdmissionWebhook {
 public:
  // From an AdmissionReview's request to its response. It runs on another thread.
  using Review = std::function<base::Json(const base::Json& request)>;

  // Returns once the member calls it.
  AdmissionWebhook(const std::string& ns, const std::vector<std::string>& resources, Review review);
  ~AdmissionWebhook();
  AdmissionWebhook(const AdmissionWebhook&) = delete;
  AdmissionWebhook& operator=(const AdmissionWebhook&) = delete;

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
  base::Json configuration_;
};

bool is_creation(const base::Json& request);
// `operations` is a JSON patch.
base::Json allow(const base::Json& operations = base::Array());
base::Json deny(int code, std::string_view message);

}  // namespace e2e
