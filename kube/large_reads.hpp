#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/async.hpp"
#include "kube/request.hpp"

namespace kube {

// Gets objects of unknown size over a link of unknown speed. An API server cuts any reply but a watch after a minute,
// however well it moves, so many large ones at once, or a single huge one, would never arrive by plain retries.
class LargeReads {
 public:
  using Send = std::function<base::Task<Reply>(Request, net::BodySink, net::Interrupt*)>;

  // A GET. If that is cut short or gets no turn on the link, another once all older ones have ended. Then a watch.
  base::Task<Reply> get(Send send, std::string path);

 private:
  std::list<std::string> under_way_;
  base::Signal one_ended_;
};

}  // namespace kube
