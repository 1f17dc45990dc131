# find_package(opwright) reads this when opwright_DIR is what `opwright paths cmake` prints.
#
#   opwright::runtime    Scope, Tensor, ClientSession...: all that any project's headers need
#   opwright::opwright   the runtime, and opwright's own ops

if(TARGET opwright::opwright)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)

# A wheel lays these folders out as the checkout does.
get_filename_component(_opwright_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(opwright::runtime INTERFACE IMPORTED)
target_include_directories(opwright::runtime INTERFACE "${_opwright_root}/runtime/cpp/include")
target_compile_features(opwright::runtime INTERFACE cxx_std_17)
target_link_libraries(opwright::runtime INTERFACE Threads::Threads)

add_library(opwright::opwright INTERFACE IMPORTED)
target_include_directories(opwright::opwright INTERFACE "${_opwright_root}/generated/cpp/include")
target_link_libraries(opwright::opwright INTERFACE opwright::runtime)

unset(_opwright_root)
