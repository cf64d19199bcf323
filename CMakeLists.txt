cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-19 clang++ REQUIRED)
endif()
project(worksync VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "g++ 12 miscompiles coroutines without a warning. Use -DCMAKE_CXX_COMPILER=clang++-19.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(WORKSYNC_TESTS "Define the test targets" ON)
option(WORKSYNC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

# The precompiled header, which every folder reuses, and Asio's own compiled part.
add_library(foundation STATIC cmake/asio.cpp)
target_include_directories(foundation PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(foundation PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED
                                             BOOST_ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE=8)
target_link_libraries(foundation PUBLIC Boost::json Boost::url fmt::fmt OpenSSL::SSL Threads::Threads)
target_precompile_headers(foundation PRIVATE cmake/precompiled.hpp)

# Each source folder is a library. What it links is what it may include.
function(folder_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    add_library(${folder} INTERFACE)
    target_link_libraries(${folder} INTERFACE ${ARGN})
    return()
  endif()
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
  target_precompile_headers(${folder} REUSE_FROM foundation)
endfunction()

folder_library(kube foundation yaml-cpp spdlog::spdlog prometheus-cpp::core ZLIB::ZLIB)
folder_library(work kube)
folder_library(interpret kube PkgConfig::lua)
folder_library(config kube CLI11::CLI11)
folder_library(policy work)
folder_library(status interpret work)
folder_library(apply interpret work)
folder_library(store work SQLite::SQLite3)
folder_library(cluster work)
folder_library(agent cluster store apply status policy config PkgConfig::httplib)
include(cmake/version.cmake)

if(EXISTS ${PROJECT_SOURCE_DIR}/agent/main.cpp)
  add_executable(worksync agent/main.cpp)
  target_link_libraries(worksync PRIVATE agent)
  target_precompile_headers(worksync REUSE_FROM foundation)
endif()

if(WORKSYNC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
