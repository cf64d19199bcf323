#pragma once

#include "config/settings.hpp"
#include "kube/client.hpp"
#include "kube/list.hpp"
#include "store/record_codec.hpp"

namespace controller {

// The record can be reached, but cannot be used.
class UnusableRecord : public base::Error {
 public:
  using base::Error::Error;
};

// The Secrets in the member that hold the record: one head, and immutable parts that are named by their digests.
// Each task throws UnusableRecord, or base::Error if a request fails.
class RecordSecrets {
 public:
  // The names of the parts that hold one batch of rows, in order.
  using Segment = std::vector<std::string>;

  // The key of the row in which a head describes itself.
  static constexpr std::string_view kHeadRow = "head";

  struct Head {
    // Only rises, and follows the wall clock, so that of a store and a head the later one can be told.
    std::int64_t sequence = 0;
    bool has_contents = false;
    std::vector<Segment> segments;
    // The latest rows, which overrule those of the segments.
    std::string rows;
    bool has_first_key = true;
  };

  RecordSecrets(kube::Client& member, const config::Settings& settings);

  // Empty if there is none. Also reads the key file anew.
  base::Task<std::optional<Head>> read_head();
  base::Task<std::string> read_segment(Segment segment);
  base::Task<Segment> write_segment(std::string rows);
  // Fails if somebody else has written the head since it was last read or written here.
  base::Task<> write_head(Head head);
  base::Task<> remove_head();
  base::Task<> remove(std::string name);

  [[nodiscard]] const std::string& head_name() const { return head_name_; }
  // 0 if there is no head.
  [[nodiscard]] std::uint64_t head_version() const { return kube::version_number(head_version_); }
  [[nodiscard]] kube::Selection selection() const;

 private:
  base::Task<base::Json> get(std::string name);
  base::Task<kube::Reply> send(const char* method, std::string path, base::Json body);
  [[nodiscard]] base::Json secret(std::string_view name, std::string_view bytes) const;
  [[nodiscard]] store::Unpacked unpack(std::string_view bytes) const;
  [[nodiscard]] std::string path(std::string_view name = {}) const;

  kube::Client& member_;
  const config::Settings& settings_;
  const std::string head_name_;
  std::string head_version_;
  store::Keys keys_;
};

}  // namespace controller
