#pragma once

#include "release/advance.hpp"
#include "release/list.hpp"

// What a site tells the hub about a set.
namespace plan {

// `outcome` is release::tally() of the decision's state. `has_keys`: the site has trusted keys.
release::Report report_on(const release::Decision& decision, const release::Facts& facts,
                          const release::Outcome& outcome, bool has_keys);

// Into the status of the list's Work, which has this generation. `now` is a timestamp.
void write_report(base::Json& status, const release::Report& report, const release::Decision& decision,
                  std::string_view set, std::int64_t generation, std::string_view now);

}  // namespace plan
