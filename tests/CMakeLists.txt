find_package(GTest REQUIRED)

# Test code gains nothing from optimisation but compile time.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(test_support PUBLIC foundation GTest::gmock PkgConfig::nghttp2)
target_compile_definitions(test_support PUBLIC WORKSYNC_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               WORKSYNC_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_precompile_headers(test_support PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp <gmock/gmock.h>)

# One program for each source folder: `kube_tests`, and so on. `unit_tests` builds them all.
add_custom_target(unit_tests)
foreach(folder base net kube work interpret config policy status apply store cluster source release plan controller agent inspect hub cli)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${folder}_tests PRIVATE ${folder} test_support GTest::gmock_main)
    target_precompile_headers(${folder}_tests REUSE_FROM test_support)
    add_dependencies(unit_tests ${folder}_tests)
    add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  endif()
endforeach()

# Not a CTest test: it needs real API servers, which `scripts/test e2e` sees to.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS e2e/*.cpp)
add_executable(e2e_tests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(e2e_tests PRIVATE agent test_support)
target_precompile_headers(e2e_tests REUSE_FROM test_support)
if(TARGET worksync)
  add_dependencies(e2e_tests worksync)
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/CMakeLists.txt)
  add_subdirectory(fuzz)
endif()
