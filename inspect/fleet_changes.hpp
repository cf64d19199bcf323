#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/json.hpp"

namespace inspect {

// What a publish would change, with each distinct change once however many sites get it.
class FleetChanges {
 public:
  struct Change {
    // "create", "update", "prune", "release" for a prune that leaves the object at its site, or that of a note.
    std::string action;
    // Such as "Deployment shop/web".
    std::string object;
    // Sorted.
    std::vector<std::string_view> sites;
    // Hunks with a Secret's values hidden. Their lines of context are those of the first site.
    std::string diff;
  };

  // One Work, whole, as the hub has it and as it would be. Either may be null.
  void add_work(std::string_view site, const base::Json& before, const base::Json& after);
  // Something that needs no diff.
  void add_note(std::string_view site, std::string_view action, std::string_view object);

  // By object, then notes, and prunes last. Throws base::Error.
  void for_each(const std::function<void(const Change&)>& visit) const;

 private:
  // Text that is set aside until the end. When every site has a diff of its own, it goes to a temporary file.
  class Spool {
   public:
    struct Extent {
      std::size_t start = 0;
      std::size_t size = 0;
    };
    Extent add(std::string_view text);
    [[nodiscard]] std::string read(Extent extent) const;

   private:
    std::string in_memory_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
    std::size_t size_ = 0;
  };

  enum class Rank : std::uint8_t { change, note, prune };
  struct Key {
    Rank rank;
    std::string object;
    std::string action;
    // Of the lines that change, and of where they are.
    std::uint64_t edits = 0;
    auto operator<=>(const Key&) const = default;
  };
  struct Group {
    // The first by name is in front.
    std::vector<const std::string*> sites;
    Spool::Extent diff;
  };

  // Says whether there was a difference.
  bool add_object(std::string_view site, const base::Json& before, const base::Json& after, std::string_view action);
  // Says whether the site is now the group's first.
  bool join(Group& group, std::string_view site);

  std::set<std::string, std::less<>> site_names_;
  std::map<Key, Group> groups_;
  // By a hash of the action and both states, which spares most sites the making of a diff.
  std::unordered_map<std::uint64_t, Group*> seen_;
  // A hash of site and object for each that a changed Work holds. If another Work drops it, it only moves.
  std::unordered_set<std::uint64_t> wanted_;
  Spool spool_;
};

}  // namespace inspect
