# A static, position-independent program, as scripts/release builds it. Debian has no static build of these four
# libraries, so they are compiled from its source packages, each unpacked in a folder of WORKSYNC_STATIC_SOURCES.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
# Or CMake would switch the linker back to shared libraries after each archive that it names.
set(CMAKE_LINK_SEARCH_START_STATIC ON)
set(CMAKE_LINK_SEARCH_END_STATIC ON)
set(OPENSSL_USE_STATIC_LIBS ON)
add_link_options(-static-pie -s -Wl,--dependency-file=${PROJECT_BINARY_DIR}/linked.d)
# Most of a running agent's memory is the program itself, and most of its time is spent in the libraries.
add_compile_options(-Os)
add_link_options("LINKER:-z,pack-relative-relocs,--icf=safe")

function(source_library name alias package headers pattern)
  file(GLOB_RECURSE sources ${WORKSYNC_STATIC_SOURCES}/${package}/${pattern})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} SYSTEM PUBLIC ${WORKSYNC_STATIC_SOURCES}/${package}/${headers})
  add_library(${alias} ALIAS ${name})
endfunction()

source_library(fmt fmt::fmt fmtlib include src/format.cc)
source_library(spdlog spdlog::spdlog spdlog include src/*.cpp)
target_compile_definitions(spdlog PUBLIC SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL)
target_link_libraries(spdlog PUBLIC fmt::fmt)
source_library(prometheus prometheus-cpp::core prometheus-cpp core/include core/src/*.cc)
file(CONFIGURE OUTPUT exports/prometheus/detail/core_export.h CONTENT "#define PROMETHEUS_CPP_CORE_EXPORT\n")
target_include_directories(prometheus SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/exports)
add_library(PkgConfig::httplib INTERFACE IMPORTED)
target_include_directories(PkgConfig::httplib INTERFACE ${WORKSYNC_STATIC_SOURCES}/cpp-httplib)
# Its CMake package names only the shared library.
find_library(yaml_cpp_archive yaml-cpp REQUIRED)
add_library(yaml-cpp INTERFACE)
target_link_libraries(yaml-cpp INTERFACE ${yaml_cpp_archive})
