#include "kube/quantity.hpp"

#include "tests/fuzz/fuzz.hpp"

void fuzz::try_input(std::string_view input) {
  const auto quantity = kube::Quantity::parse(input);
  if (!quantity) return;
  require(kube::Quantity::parse(quantity->text()) == quantity, "the canonical text reads back equal");
  require((quantity->units() == 0) == quantity->is_zero(), "units round away from zero");
  require((quantity->millis() == 0) == quantity->is_zero(), "millis round away from zero");
  kube::Quantity sum = *quantity;
  sum += *quantity;
  sum -= *quantity;
  require(sum == *quantity, "subtraction undoes addition");
}
