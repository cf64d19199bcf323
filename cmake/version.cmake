# Writes build_info.hpp when CMake configures. The date is the commit's, so that the same source gives the same binary.
function(ask_git result)
  set(answer "")
  if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env TZ=UTC git ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

ask_git(build_commit rev-parse HEAD)
ask_git(build_date log -1 --format=%cd --date=format-local:%Y-%m-%dT%H:%M:%SZ)
ask_git(build_changes status --porcelain --untracked-files=no)
if(NOT build_commit)
  set(build_commit unknown)
  set(build_date unknown)
  set(build_tree_state unknown)
elseif(build_changes)
  set(build_tree_state dirty)
else()
  set(build_tree_state clean)
endif()

# A new commit configures again.
ask_git(build_reflog rev-parse --path-format=absolute --git-path logs/HEAD)
if(EXISTS "${build_reflog}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${build_reflog})
endif()

string(TOLOWER "${CMAKE_SYSTEM_NAME}/${CMAKE_SYSTEM_PROCESSOR}" build_platform)
string(REPLACE x86_64 amd64 build_platform ${build_platform})
string(REPLACE aarch64 arm64 build_platform ${build_platform})

file(CONFIGURE OUTPUT generated/cli/build_info.hpp @ONLY CONTENT [[
#pragma once

#include <string_view>

namespace build_info {
inline constexpr std::string_view kVersion = "v@PROJECT_VERSION@";
inline constexpr std::string_view kCommit = "@build_commit@";
inline constexpr std::string_view kTreeState = "@build_tree_state@";
inline constexpr std::string_view kDate = "@build_date@";
inline constexpr std::string_view kCompiler = "@CMAKE_CXX_COMPILER_ID@ @CMAKE_CXX_COMPILER_VERSION@";
inline constexpr std::string_view kPlatform = "@build_platform@";
}  // namespace build_info
]])
target_include_directories(cli PRIVATE ${PROJECT_BINARY_DIR}/generated)
