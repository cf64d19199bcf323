#include "release/digest.hpp"

#include <openssl/sha.h>

#include <boost/algorithm/hex.hpp>

#include "base/error.hpp"
#include "work/stamp.hpp"

namespace release {

using base::Json;

Digest Digest::of(std::string_view text) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.bytes.data());
  return digest;
}

Digest Digest::parse(std::string_view hex) {
  Digest digest;
  if (hex.size() != 2 * digest.bytes.size() || hex.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    base::fail("a digest is not 64 hexadecimal digits");
  boost::algorithm::unhex(hex, digest.bytes.begin());
  return digest;
}

std::string Digest::hex() const {
  std::string text(2 * bytes.size(), '0');
  boost::algorithm::hex_lower(bytes, text.begin());
  return text;
}

std::string canonical_json(const Json& value) { return base::to_json(base::with_sorted_keys(value)); }

std::string revision_of(const Json& work) {
  const auto owner = work::Owner::of(work);
  return fmt::format(R"({{"id":{},"name":{},"preserve":{},"workload":{}}})", base::to_json(Json(owner.id)),
                     base::to_json(Json(owner.name)), base::flag(work, {"spec", "preserveResourcesOnDeletion"}),
                     canonical_json(base::at(work, {"spec", "workload"})));
}

}  // namespace release
