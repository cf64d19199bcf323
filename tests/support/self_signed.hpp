#pragma once

#include <string>

#include "base/subprocess.hpp"
#include "net/endpoint.hpp"

namespace support {

// A new key and its certificate, from the openssl command.
inline net::Identity self_signed(const std::string& subject, int days = 1) {
  const std::string both =
      base::output_of("openssl",
                      {"req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "-",
                       "-subj", subject, "-days", std::to_string(days)},
                      {}, std::chrono::seconds(30));
  const auto middle = both.find("-----BEGIN CERTIFICATE-----");
  return {.certificate_pem = both.substr(middle), .key_pem = both.substr(0, middle)};
}

}  // namespace support
