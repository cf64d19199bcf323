#include "kube/framing.hpp"

#include <vector>

#include "base/json.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace {

template <class Splitter>
std::vector<std::string> frames_of(std::string_view body, std::size_t piece_size) {
  std::vector<std::string> frames;
  Splitter splitter([&](std::string_view frame) { frames.emplace_back(frame); });
  for (std::size_t at = 0; at < body.size(); at += piece_size) splitter.feed(body.substr(at, piece_size));
  if constexpr (requires { splitter.envelope(); }) frames.push_back(splitter.envelope());
  return frames;
}

template <class Splitter>
std::vector<std::string> frames_however_cut(std::string_view body) {
  auto whole = frames_of<Splitter>(body, body.size());
  for (const std::size_t piece_size : {1, 2, 7}) {
    fuzz::require(frames_of<Splitter>(body, piece_size) == whole, "frames do not depend on how the body is cut");
  }
  return whole;
}

}  // namespace

void fuzz::try_input(std::string_view input) {
  frames_however_cut<kube::LineSplitter>(input);
  frames_however_cut<kube::ListSplitter>(input);

  const base::Json item = base::Object{{"item", base::parse_json(input)}};
  const std::string one = base::to_json(item);
  const auto frames =
      frames_however_cut<kube::ListSplitter>(R"({"a":)" + one + R"(,"items":[)" + one + "," + one + "]}");
  require(frames.size() == 3 && frames[0] == one && frames[1] == one, "a list gives exactly its items");
}
