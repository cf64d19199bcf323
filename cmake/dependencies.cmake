find_package(Threads REQUIRED)
# Linked statically, only the parts in use are resident.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(PkgConfig REQUIRED)
# pkg-config carries the defines that cpp-httplib was compiled with; they change the layout of its structs.
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
# The C++ build of Lua unwinds the stack on an error, where the C build would skip destructors.
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.1-c++)
pkg_check_modules(libyaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)
# Abseil reads the system's time zones. Linked statically, only that part of it is resident, and only if it is used.
pkg_check_modules(absl_time REQUIRED absl_time)
list(TRANSFORM absl_time_LIBRARIES REPLACE "^absl_.*" "lib\\0.a")
