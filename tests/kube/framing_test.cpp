#include "kube/framing.hpp"

#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/json.hpp"

namespace kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Frames = std::vector<std::string>;

FrameHandler collecting(Frames& frames) {
  return [&frames](std::string_view frame) { frames.emplace_back(frame); };
}

// Mostly the bytes that a splitter could mistake for structure.
std::string awkward_text(std::mt19937& random) {
  constexpr std::array<std::string_view, 11> kParts{"\\", "\\\\", "\"", "{", "}", "[", "]", "\n", "items", "é", ":"};
  std::string made;
  for (auto left = random() % 6; left > 0; --left) made += kParts.at(random() % kParts.size());
  return made;
}

Frames awkward_objects(std::mt19937& random) {
  Frames objects(random() % 5);
  for (auto& each : objects) {
    base::Json object;
    base::ensure(object, {"items"}).emplace_array().push_back(base::Object{{"text", awkward_text(random)}});
    base::ensure(object, {awkward_text(random)}) = awkward_text(random);
    each = base::to_json(object);
  }
  return objects;
}

// Some pieces are empty. Each is a copy, so that a splitter which keeps a view of one is caught.
template <class Splitter>
void feed_in_pieces(Splitter& splitter, std::string_view bytes, std::mt19937& random) {
  const std::size_t longest = std::size_t{1} << (random() % 8);
  while (!bytes.empty()) {
    const std::string piece(bytes.substr(0, random() % (longest + 1)));
    splitter.feed(piece);
    bytes.remove_prefix(piece.size());
  }
}

std::string object_of_size(std::size_t bytes) { return R"({"a":")" + std::string(bytes - 8, 'x') + R"("})"; }

TEST(LineSplitter, AnyCuttingOfTheBytesGivesTheSameEvents) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Frames sent = awkward_objects(random);
    std::string body;
    for (const auto& each : sent) body.append(each).append(random() % 3 == 0 ? "\n \r\n\n" : "\n");
    Frames got;
    LineSplitter splitter(collecting(got));
    feed_in_pieces(splitter, body, random);
    ASSERT_EQ(got, sent) << "seed " << seed;
  }
}

TEST(LineSplitter, HoldsBackALineUntilItEnds) {
  Frames got;
  LineSplitter splitter(collecting(got));
  splitter.feed("one\ntw");
  EXPECT_THAT(got, ElementsAre("one"));
  splitter.feed("o\n");
  EXPECT_THAT(got, ElementsAre("one", "two"));
}

TEST(LineSplitter, TakesEventsOf16MiBAndNamesTheLimitPastIt) {
  const std::string largest = object_of_size(std::size_t{16} << 20);
  std::vector<std::size_t> sizes;
  const FrameHandler measure = [&](std::string_view line) { sizes.push_back(line.size()); };
  LineSplitter splitter(measure);
  splitter.feed(largest + "\n");
  splitter.feed(largest);
  splitter.feed("\n");
  splitter.feed(largest);
  EXPECT_THAT([&] { splitter.feed("x"); }, ThrowsMessage<base::Error>(HasSubstr("16 MiB")));
  EXPECT_THAT([&] { LineSplitter(measure).feed(largest + "x\n"); }, ThrowsMessage<base::Error>(HasSubstr("16 MiB")));
  EXPECT_THAT(sizes, ElementsAre(largest.size(), largest.size()));
}

TEST(ListSplitter, AnyCuttingOfTheBytesGivesTheSameItemsAndEnvelope) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Frames sent = awkward_objects(random);
    const std::string token = base::to_json(base::Json(awkward_text(random)));
    const auto page_of = [&](const Frames& listed) {
      return fmt::format(R"({{"kind":{0}, "items" : [ {1} ],"metadata":{{"continue":{0}}}}})", token,
                         fmt::join(listed, ",\n"));
    };
    Frames got;
    ListSplitter splitter(collecting(got));
    feed_in_pieces(splitter, page_of(sent), random);
    ASSERT_EQ(got, sent) << "seed " << seed;
    ASSERT_EQ(splitter.envelope(), page_of(Frames(sent.size(), "0"))) << "seed " << seed;
  }
}

TEST(ListSplitter, TakesOnlyTheTopLevelItems) {
  Frames got;
  ListSplitter splitter(collecting(got));
  splitter.feed(R"({"metadata":{"items":[{"a":1}]},"kind":"items","subitems":[{"b":2}],"items":[{"c":3}],"z":[{}]})");
  EXPECT_THAT(got, ElementsAre(R"({"c":3})"));
}

TEST(ListSplitter, TheEnvelopeOfAListCutShortNeverParses) {
  constexpr std::string_view kWhole = R"({"items":[{"a":"}]}"},{"b":[]}],"metadata":{}})";
  for (std::size_t length = 0; length < kWhole.size(); ++length) {
    ListSplitter splitter([](std::string_view) {});
    splitter.feed(kWhole.substr(0, length));
    EXPECT_THROW(base::parse_json(splitter.envelope()), base::Error) << length;
  }
}

TEST(ListSplitter, LimitsEachItemTo16MiBButNotTheList) {
  const std::string largest = object_of_size(std::size_t{16} << 20);
  std::vector<std::size_t> sizes;
  ListSplitter splitter([&](std::string_view item) { sizes.push_back(item.size()); });
  splitter.feed(R"({"items":[)");
  splitter.feed(largest + ",");
  splitter.feed(largest + ",");
  EXPECT_THAT([&] { splitter.feed(object_of_size(largest.size() + 1)); },
              ThrowsMessage<base::Error>(HasSubstr("16 MiB")));
  EXPECT_THAT(sizes, ElementsAre(largest.size(), largest.size()));
}

}  // namespace
}  // namespace kube
