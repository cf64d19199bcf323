#include "kube/framing.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/json.hpp"

namespace kube {
namespace {

void check_frame_size(std::size_t size) {
  if (size > base::kMaxObjectBytes)
    base::fail("an object or event is larger than the limit of {} MiB", base::kMaxObjectBytes >> 20);
}

void gather(std::string& frame, std::string_view more) {
  check_frame_size(frame.size() + more.size());
  frame += more;
}

// Calls `each` with `begun` and `rest` joined, without a copy if the frame came in one piece.
void deliver(std::string& begun, std::string_view rest, const FrameHandler& each) {
  check_frame_size(rest.size());
  if (begun.empty()) return each(rest);
  gather(begun, rest);
  // Moved out, so that one large frame does not pin its memory for the life of the stream.
  const std::string whole = std::exchange(begun, {});
  each(whole);
}

}  // namespace

void LineSplitter::feed(std::string_view piece) {
  for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
    deliver(partial_, piece.substr(0, end), [this](std::string_view line) {
      if (line.find_first_not_of(" \t\r") != std::string_view::npos) each_(line);
    });
    piece.remove_prefix(end + 1);
  }
  gather(partial_, piece);
}

// Returns the index after the closing quote, or the piece's size.
std::size_t ListSplitter::skip_string(std::string_view piece, std::size_t from) {
  std::size_t at = from;
  if (escaped_ && at < piece.size()) {
    escaped_ = false;
    ++at;
  }
  while (at < piece.size()) {
    const std::size_t end = std::min(piece.find('"', at), piece.size());
    std::size_t slashes = 0;
    while (end - slashes > at && piece[end - slashes - 1] == '\\') ++slashes;
    if (end == piece.size()) {
      escaped_ = slashes % 2 == 1;
      break;
    }
    at = end + 1;
    if (slashes % 2 == 0) {
      in_string_ = false;
      return at;
    }
  }
  return piece.size();
}

bool ListSplitter::follows_items_key() const {
  const std::string_view before(envelope_.data(), envelope_.find_last_not_of(": \t\r\n") + 1);
  return before.ends_with(R"("items")");
}

void ListSplitter::feed(std::string_view piece) {
  std::size_t kept = 0;
  const auto take_until = [&](std::size_t end) {
    const auto part = piece.substr(kept, end - kept);
    kept = end;
    return part;
  };
  for (std::size_t at = in_string_ ? skip_string(piece, 0) : 0; at < piece.size();) {
    const char byte = piece[at++];
    if (byte == '"') {
      in_string_ = true;
      at = skip_string(piece, at);
    } else if (byte == '{' || byte == '[') {
      if (++depth_ == 2) {
        gather(envelope_, take_until(at - 1));
        in_items_ = byte == '[' && follows_items_key();
      } else if (depth_ == 3 && in_items_) {
        gather(envelope_, take_until(at - 1));
        gather(envelope_, "0");
        in_item_ = true;
      }
    } else if ((byte == '}' || byte == ']') && --depth_ == 2 && in_item_) {
      in_item_ = false;
      deliver(item_, take_until(at), each_);
    }
  }
  gather(in_item_ ? item_ : envelope_, take_until(piece.size()));
}

}  // namespace kube
