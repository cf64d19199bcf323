// Asio's non-template code, compiled once instead of in every unit.
#include <boost/asio/impl/src.hpp>
#include <boost/asio/ssl/impl/src.hpp>
