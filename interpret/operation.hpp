#pragma once

#include <array>
#include <cstdint>

#include "base/error.hpp"
#include "base/json.hpp"

namespace interpret {

inline constexpr std::string_view kConfigApiVersion = "config.karmada.io/v1alpha1";

enum class Operation : std::uint8_t { retain, status, health };
inline constexpr std::array kOperations = {Operation::retain, Operation::status, Operation::health};

struct OperationNames {
  // Under a customization's `spec.customizations`.
  const char* customization;
  const char* lua_function;
  const char* webhook;
};

constexpr OperationNames names_of(Operation operation) {
  if (operation == Operation::retain) return {"retention", "Retain", "Retain"};
  if (operation == Operation::status) return {"statusReflection", "ReflectStatus", "InterpretStatus"};
  return {"healthInterpretation", "InterpretHealth", "InterpretHealth"};
}

// One question to a script or a webhook. The answer is the object to write, the status, or a boolean.
struct Question {
  Operation operation = Operation::retain;
  // Desired for `retain`, otherwise live.
  const base::Json* object = nullptr;
  // Live for `retain`, otherwise null.
  const base::Json* observed = nullptr;

  // What a script or a webhook says about a Secret may quote it, in any encoding.
  [[nodiscard]] bool confidential() const { return base::text(*object, {"kind"}) == "Secret"; }
};

// A failure that cost all the time or memory allowed, as asking again probably would.
class Overrun : public base::Error {
 public:
  using base::Error::Error;
};

}  // namespace interpret
