#include "source/folder_follower.hpp"

#include <optional>

#include <fmt/format.h>

#include "base/log.hpp"

namespace source {
namespace {

// A stamp does not see everything, such as an error of the disk that has passed.
constexpr std::chrono::seconds kReadAnywayAfter{30};
constexpr std::chrono::seconds kHungAfter{3};

class FolderFollower {
 public:
  FolderFollower(std::filesystem::path folder, FolderHandlers handlers)
      : folder_(std::move(folder)), handlers_(std::move(handlers)) {}

  base::Task<> poll() {
    if (handlers_.wanted_again && handlers_.wanted_again()) handled_.reset();
    std::optional<policy::FolderRead> read;
    FolderFailure failure;
    // On a thread, since a network mount may hang and a large folder takes time.
    const std::function<void()> reading = [&] {
      try {
        read = read_if_due();
      } catch (const std::exception& error) {
        failure = {.cause = error.what(), .unused = policy::is_there_but_unused(folder_)};
      }
    };
    try {
      const auto done = std::make_shared<base::Event>();
      base::spawn(report_if_hung(done));
      co_await base::off_loop(reading);
      done->set();
      if (read) {
        std::function<void()> result;
        const std::function<void()> digesting = [&] { result = handlers_.digest(*read); };
        co_await base::off_loop(digesting);
        read.reset();
        result();
        told_.clear();
      }
    } catch (const std::exception& error) {
      failure.cause = error.what();
    }
    if (!failure.cause.empty()) report(failure);
  }

 private:
  // The read goes on, and no other is begun beside it.
  base::Task<> report_if_hung(std::shared_ptr<base::Event> done) {
    const bool in_time = co_await done->wait_for(kHungAfter);
    if (!in_time) report({.cause = fmt::format("{} has not answered for {} s", folder_.string(), kHungAfter.count())});
  }

  void report(const FolderFailure& failure) {
    if (std::exchange(told_, failure.cause) != failure.cause) {
      base::log::warn("a folder cannot be used; its last good content stays in force",
                      {{"folder", folder_.string()}, {"cause", failure.cause}});
    }
    handlers_.failed(failure);
  }

  std::optional<policy::FolderRead> read_if_due() {
    const auto stamp = policy::folder_stamp(folder_);
    const auto now = base::Clock::now();
    const bool unconfirmed = last_read_ && last_read_ != handled_;
    if (stamp == stamp_ && !unconfirmed && now - read_at_ < kReadAnywayAfter) return std::nullopt;
    stamp_ = stamp;
    read_at_ = now;

    const auto earlier = std::exchange(last_read_, std::nullopt);
    policy::FolderRead read = policy::read_folder(folder_);
    last_read_ = read.digest;
    if (last_read_ != earlier || last_read_ == handled_) return std::nullopt;
    handled_ = last_read_;
    return read;
  }

  std::filesystem::path folder_;
  FolderHandlers handlers_;
  std::optional<std::uint64_t> stamp_;
  // Digests of what was read last, and of what was last given to the handler.
  std::optional<std::uint64_t> last_read_;
  std::optional<std::uint64_t> handled_;
  base::Clock::time_point read_at_;
  std::string told_;
};

}  // namespace

base::Task<> follow_folder(std::filesystem::path folder, FolderHandlers handlers) {
  FolderFollower follower(std::move(folder), std::move(handlers));
  for (;;) {
    co_await follower.poll();
    co_await base::sleep(std::chrono::seconds(1));
  }
}

}  // namespace source
