#pragma once

#include <functional>
#include <set>
#include <string>

#include "kube/client.hpp"

namespace kube {

// What to list or watch.
struct Selection {
  // A collection, from api_path().
  std::string path;
  std::string labels;
  std::string fields;
  // Asks for no more than each object's metadata.
  bool metadata_only = false;
  // A hang must be noticed soon even if nothing ever happens, at the price of a request every minute or so.
  bool vital = false;
  // The most items in one page. A server compresses only a page of more than 128 KiB.
  int page_size = 500;
  // A resourceVersion that this kind has had, or "0" for any. The server then answers from its cache, in one page, at a
  // tenth of the cost. If that fails, or this is empty, the list is of the present.
  std::string not_older_than;

  // The path, with this query and the selectors.
  [[nodiscard]] std::string with_query(std::string_view query) const;
};

// An item is valid only during the call (copy it with keep()), and has `apiVersion` and `kind` only if it is a custom
// resource.
using ItemHandler = std::function<void(const base::Json&)>;

// Gives each item to `each` once, as it arrives, page by page, so that no list is ever held whole. A page that breaks
// off is asked for again, a few times. The body of an ok() reply is the list's resourceVersion.
base::Task<Reply> list(Client& client, Selection selection, ItemHandler each, Interrupt* interrupt = nullptr);

// A list in progress, which keeps its place and the size of its pages across failures.
class Pager {
 public:
  Pager(Client& client, Selection selection)
      : client_(client), selection_(std::move(selection)), limit_(selection_.page_size) {}

  // An ok() reply's body is the resourceVersion at which the list began.
  base::Task<Reply> next_page(const ItemHandler& each, Interrupt* interrupt);
  void start_over();

  // No page follows. After an ok() reply the list is then complete; otherwise the next page is its first.
  [[nodiscard]] bool at_start() const { return token_.empty(); }
  // The last page had begun to arrive when it failed.
  [[nodiscard]] bool broke_off() const { return broke_off_; }
  // False if the server lost the list's snapshot on the way, so that the later pages are from a later time.
  [[nodiscard]] bool consistent() const { return consistent_; }

 private:
  void take_envelope(const std::string& envelope);
  Reply take_refusal(Reply reply);

  Client& client_;
  Selection selection_;
  int limit_;
  std::string token_;
  std::string version_;
  // The items of broken pages, which are not handed out again.
  std::set<std::string> delivered_;
  bool broke_off_ = false;
  bool consistent_ = true;
};

}  // namespace kube
