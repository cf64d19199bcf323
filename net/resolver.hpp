#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "base/async.hpp"
#include "net/route.hpp"

namespace net {

using Addresses = boost::asio::ip::tcp::resolver::results_type;

// At least one address. Throws Error.
base::Task<Addresses> resolve(Route::Hop hop);

}  // namespace net
