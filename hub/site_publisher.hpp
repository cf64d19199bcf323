#pragma once

#include "hub/publish_run.hpp"

namespace hub {

// One pass over one site's release. It reads and renders afresh, and holds only a few Works at a time.
//
// Two publishes need no lock. A list is replaced only in the edition that was read. A Work that this edition does not
// name is first marked as wanted after it, and nobody prunes a Work with that mark without replacing the list, which
// makes the other publish fail. So no list names a Work that is being pruned.
class SitePublisher {
 public:
  // `writers` is how many requests it may have under way.
  SitePublisher(PublishRun& run, SitePlan& site, std::size_t writers);

  // Fills in the site's plan and signs its list, or adds to the run's obstacles. Throws base::Error.
  base::Task<> check();
  // Writes the members, then the list, and then prunes. Each of these only if the one before has succeeded.
  base::Task<> write();

 private:
  struct Settled {
    release::Digest digest;
    std::string edition;
    // Empty for a Work that the input no longer gives.
    std::optional<std::uint64_t> content;
    bool suspended = false;
  };

  base::Task<> settle_members();
  base::Task<bool> settle_next(policy::ObjectStream& next);
  base::Task<> correct_record(StepResult& result, const std::optional<release::Digest>& signed_digest);
  base::Task<> settle_unwanted(const kube::ObjectKey& key, const base::Json& metadata, const policy::KeptWorks& kept);
  // Says whether it succeeded.
  bool take_note(const kube::ObjectKey& key, const StepResult& result);
  base::Task<policy::PruneCount::Objects> objects_in(base::Json metadata);

  // Empty if the site is to have no list.
  [[nodiscard]] std::optional<release::List> wanted_list() const;
  [[nodiscard]] std::string default_name(const release::List& list) const;
  [[nodiscard]] bool must_write(const release::List& list) const;
  // Sets the list's sequence, and gives its signature. That is empty unless this run signs and writes.
  base::Task<std::string> seal(release::List& list);
  base::Task<> write_release();
  // Gives the list's edition afterwards.
  base::Task<std::string> write_list(release::List list);
  void require_undisturbed(const policy::HubObjects& now, const std::string& edition) const;
  base::Task<bool> prune_next(policy::HubObjects& now, const std::string& edition);

  void note_version_of(const base::Json& work);
  [[nodiscard]] kube::ObjectKey key_of(std::string_view work) const;
  [[nodiscard]] std::string_view wanted_after(std::string_view work) const;
  [[nodiscard]] bool writes() const { return !checks_ && !options_.dry_run; }

  PublishRun& run_;
  const PublishOptions& options_;
  SitePlan& site_;
  const std::size_t writers_;
  const std::string ns_;
  bool checks_ = false;

  // The metadata of the site's Works, less those that have been dealt with.
  policy::HubObjects on_hub_;
  base::Json list_work_;
  Listing listing_;
  std::string edition_;
  // Of the Works that this pass has read or written. No later read may be from before it.
  std::uint64_t newest_version_ = 0;
  std::map<std::string, Settled, std::less<>> members_;
  bool has_failed_ = false;
  policy::PruneCount count_;
  std::vector<kube::ObjectKey> stale_;
  // The stale Works of Namespaces and CRDs. A site lets go of one that still holds another Work's objects.
  std::vector<kube::ObjectKey> stale_last_;
  // Another publish, which may have been interrupted, is about to name a stale Work.
  bool is_contested_ = false;
};

}  // namespace hub
