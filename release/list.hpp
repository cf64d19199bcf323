#pragma once

#include "release/release.hpp"

// The list: the one Work for each site and set that names all the others of a release. docs/ has its format.
namespace release {

struct List {
  std::string site;
  std::string set;
  std::string name;
  // Milliseconds since 1970 by the publisher's clock. A site holds a list with a lower one than it has seen.
  std::int64_t sequence = 0;
  std::optional<base::Duration> trial;
  // In the order of their Works' names, each with the digest of its revision_of().
  std::vector<Member> members;
  // The members that their policies suspend. A site with trusted keys takes this from here alone.
  std::vector<std::string> suspended;

  // Covers the name and the members, so a new name makes another release, and a new sequence does not.
  [[nodiscard]] Digest id() const;
  // The name of a release that was given none.
  [[nodiscard]] std::string short_digest() const;
};

std::string to_text(const List& list);
// Throws base::Error.
List list_from(std::string_view text);

// The keys under which a list's Work holds to_text(), or else its signed envelope. A site reads no other key.
inline constexpr std::string_view kListKey = "list";
inline constexpr std::string_view kEnvelopeKey = "envelope";

std::string list_work_name(std::string_view set);
// The set whose list this Work is, by its metadata. Empty for any other Work.
std::string_view set_listed_by(const base::Json& work);
// The Work holds `data` in a ConfigMap and is suspended, so an agent that does not know lists writes nothing for it.
base::Json list_work(std::string_view site, std::string_view set, base::Object data);
// `workload` is that of a list's Work.
const base::Json& list_data(const base::Json& workload);

// A site's verdict on a set, which it puts in the status of the list's Work.
struct Report {
  enum class State : std::uint8_t { ready, progressing, behind, held, failed, rolled_back, untrusted };
  static constexpr std::array<std::string_view, 7> kStateNames{"Ready",  "Progressing", "Behind",   "Held",
                                                               "Failed", "RolledBack",  "Untrusted"};

  // The names of the release that the site runs, and of the one that the list asks for. Either may be empty.
  std::string running;
  std::string wanted;
  State state = State::behind;
  std::string cause;
  // The highest that the site has taken.
  std::int64_t sequence = 0;
  // The site holds or refuses the list for its sequence or its signature, so the same release needs a new list.
  bool needs_new_list = false;
  // The set's Works on the hub are just those of the list, and each is ready and not held. So nobody need read them.
  bool all_as_listed = false;

  [[nodiscard]] std::string_view state_name() const { return kStateNames.at(static_cast<std::size_t>(state)); }
};

// An entry for the list's `manifestStatuses`. The report is about the generation that the condition `Ready` names.
base::Json to_status_entry(const Report& report, std::string_view set);
// Empty if the site has not reported, or if its agent does not know lists.
std::optional<Report> report_in(const base::Json& status);

}  // namespace release
