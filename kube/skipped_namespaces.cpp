#include "kube/skipped_namespaces.hpp"

#include <algorithm>
#include <regex>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kube {
namespace {

constexpr std::size_t kLongestPattern = 1000;

std::regex namespace_pattern(std::string pattern) {
  const std::string shown = base::printable(base::shortened(pattern, 80));
  if (pattern.size() > kLongestPattern) base::fail("\"{}\" is longer than {} characters", shown, kLongestPattern);
  // As a regular expression, `kube-*` would not match kube-system, which nobody who types it can mean.
  if (pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-*") == std::string::npos)
    boost::replace_all(pattern, "*", ".*");
  try {
    return std::regex(pattern);
  } catch (const std::regex_error&) {
    base::fail("\"{}\" is not a regular expression such as {}", shown, kUsuallySkipped);
  }
}

}  // namespace

SkippedNamespaces::SkippedNamespaces(const std::vector<std::string>& patterns) {
  std::vector<std::regex> all;
  all.reserve(patterns.size());
  for (const auto& pattern : patterns) all.push_back(namespace_pattern(pattern));
  matches_ = [all = std::move(all)](std::string_view ns) {
    return std::ranges::any_of(all,
                               [&](const std::regex& each) { return std::regex_match(ns.begin(), ns.end(), each); });
  };
}

}  // namespace kube
