option(WORKSYNC_FUZZ "Define the libFuzzer targets" OFF)
if(NOT WORKSYNC_FUZZ)
  return()
endif()

add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# Only the parsers are linked, so no input can start a plugin or open a connection.
file(GLOB parsers ${PROJECT_SOURCE_DIR}/base/json*.cpp ${PROJECT_SOURCE_DIR}/base/yaml*.cpp)
foreach(parser base/gunzip base/text base/time kube/framing kube/kubeconfig kube/quantity kube/selector net/exchange
               net/flow net/http1 net/http2 net/route net/tunnel)
  list(APPEND parsers ${PROJECT_SOURCE_DIR}/${parser}.cpp)
endforeach()
foreach(parser kube/object release/digest release/envelope release/list work/names work/stamp)
  list(APPEND parsers ${PROJECT_SOURCE_DIR}/${parser}.cpp)
endforeach()
add_library(fuzzed_parsers STATIC EXCLUDE_FROM_ALL ${parsers})
set_target_properties(fuzzed_parsers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(fuzzed_parsers PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzzed_parsers PUBLIC Boost::json Boost::url fmt::fmt OpenSSL::Crypto yaml-cpp PkgConfig::libyaml
                                            PkgConfig::nghttp2 ZLIB::ZLIB ${absl_LIBRARIES})

# The policy engine, without what reads a folder or decides for a hub.
file(GLOB engine ${PROJECT_SOURCE_DIR}/policy/*.cpp ${PROJECT_SOURCE_DIR}/work/*.cpp)
list(FILTER engine EXCLUDE REGEX "/(folder|publication|sharing)\\.cpp$")
foreach(part base/duration base/nearest kube/pod_resources kube/request kube/skipped_namespaces)
  list(APPEND engine ${PROJECT_SOURCE_DIR}/${part}.cpp)
endforeach()
list(REMOVE_ITEM engine ${parsers})
add_executable(fuzz_values EXCLUDE_FROM_ALL values.cpp ${engine})
set_target_properties(fuzz_values PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_precompile_headers(fuzz_values PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp)
target_link_libraries(fuzz_values PRIVATE fuzzed_parsers)

foreach(name envelope framing http kubeconfig list quantity selector yaml)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_parsers)
endforeach()
