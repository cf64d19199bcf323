#include "agent/folder_follower.hpp"

#include <optional>

#include "kube/log.hpp"

namespace agent {
namespace {

// A stamp does not see everything, such as an error of the disk that has passed.
constexpr std::chrono::seconds kReadAnywayAfter{30};

class FolderFollower {
 public:
  FolderFollower(std::filesystem::path folder, FolderHandlers handlers)
      : folder_(std::move(folder)), handlers_(std::move(handlers)) {}

  kube::Task<> poll() {
    if (handlers_.wanted_again && handlers_.wanted_again()) handled_.reset();
    std::function<void()> result;
    std::string failure;
    try {
      // On a thread, since a network mount may hang and a large folder takes time.
      const std::function<void()> job = [&] { result = read_if_due(); };
      co_await kube::off_loop(job);
      if (result) result();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    if (result && failure.empty()) told_.clear();
    if (failure.empty()) co_return;
    if (std::exchange(told_, failure) != failure) {
      kube::log::warn("a folder cannot be used; its last good content stays in force",
                      {{"folder", folder_.string()}, {"cause", failure}});
    }
    handlers_.failed(failure);
  }

 private:
  std::function<void()> read_if_due() {
    const auto stamp = policy::folder_stamp(folder_);
    const auto now = kube::Clock::now();
    const bool unconfirmed = last_read_ && last_read_ != handled_;
    if (stamp == stamp_ && !unconfirmed && now - read_at_ < kReadAnywayAfter) return nullptr;
    stamp_ = stamp;
    read_at_ = now;

    const auto earlier = std::exchange(last_read_, std::nullopt);
    const policy::FolderRead read = policy::read_folder(folder_);
    last_read_ = read.digest;
    if (last_read_ != earlier || last_read_ == handled_) return nullptr;
    handled_ = last_read_;
    return handlers_.digest(read);
  }

  std::filesystem::path folder_;
  FolderHandlers handlers_;
  std::optional<std::uint64_t> stamp_;
  // Digests of what was read last, and of what was last given to the handler.
  std::optional<std::uint64_t> last_read_;
  std::optional<std::uint64_t> handled_;
  kube::Clock::time_point read_at_;
  std::string told_;
};

}  // namespace

kube::Task<> follow_folder(std::filesystem::path folder, FolderHandlers handlers) {
  FolderFollower follower(std::move(folder), std::move(handlers));
  for (;;) {
    co_await follower.poll();
    co_await kube::sleep(std::chrono::seconds(1));
  }
}

}  // namespace agent
