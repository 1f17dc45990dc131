# find_package(opwright) reads this when opwright_DIR is what `opwright paths cmake` prints, or when
# a bundle's folder is among the paths that it searches.
#
#   opwright::runtime    Scope, Tensor, ClientSession...: all that any project's headers need
#   opwright::opwright   the runtime, and opwright's own ops
#   opwright_bundle()    makes a program run its ops in a bundle

if(TARGET opwright::opwright)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)

get_filename_component(_opwright_runtime "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)

add_library(opwright::runtime INTERFACE IMPORTED)
target_include_directories(opwright::runtime INTERFACE "${_opwright_runtime}/include")
target_compile_features(opwright::runtime INTERFACE cxx_std_17)
target_link_libraries(opwright::runtime INTERFACE Threads::Threads)

add_library(opwright::opwright INTERFACE IMPORTED)
target_link_libraries(opwright::opwright INTERFACE opwright::runtime)

if(EXISTS "${_opwright_runtime}/contents.txt")
  # This is a bundle, which has all its headers in one folder.
  set_property(GLOBAL PROPERTY OPWRIGHT_BUNDLE "${_opwright_runtime}")
else()
  # A wheel lays these folders out as the checkout does.
  get_filename_component(_opwright_ops "${_opwright_runtime}/../../generated/cpp/include" ABSOLUTE)
  target_include_directories(opwright::opwright INTERFACE "${_opwright_ops}")
  unset(_opwright_ops)
endif()

unset(_opwright_runtime)

# opwright_bundle(<executable> [FOLDER <bundle>] [DESTINATION <folder>])
#
# Gives the program the bundle's headers, and has it use the folder <executable>.opwright beside it.
# In the build tree that is a link to the bundle. Installing copies the bundle to DESTINATION, which
# is where the program goes: `bin` by default. FOLDER is the bundle that find_package found, if any.
function(opwright_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "FOLDER;DESTINATION" "")
  get_target_property(type ${target} TYPE)
  if(given_UNPARSED_ARGUMENTS OR NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "Write opwright_bundle(<executable> [FOLDER <bundle>] [DESTINATION <folder>]). "
                        "A library sets WorkerOptions::bundle instead.")
  endif()
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "A bundle runs only on Linux, not on ${CMAKE_SYSTEM_NAME}.")
  endif()
  if(NOT given_FOLDER)
    get_property(given_FOLDER GLOBAL PROPERTY OPWRIGHT_BUNDLE)
  endif()
  get_filename_component(folder "${given_FOLDER}" REALPATH) # Installing would copy a link itself.
  if(NOT given_FOLDER OR NOT EXISTS "${folder}/bin/python")
    message(FATAL_ERROR "'${given_FOLDER}' is not a bundle. After FOLDER, give opwright_bundle() "
                        "the folder that `opwright build bundle` wrote.")
  endif()
  if(NOT given_DESTINATION)
    include(GNUInstallDirs)
    set(given_DESTINATION "${CMAKE_INSTALL_BINDIR}")
  endif()

  set(name "${target}.opwright")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
  file(GENERATE OUTPUT "${source}" CONTENT
"#include \"opwright/internal/bundle.h\"
// This runs before the program's other initializers, which may run ops.
__attribute__((constructor(101))) static void UseBundle() {
  opwright::internal::program_bundle = \"${name}\";
}
")
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} SYSTEM PRIVATE "${folder}/include")
  # target_link_libraries would refuse a target that is linked without PRIVATE elsewhere.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES opwright::runtime)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND
    "${CMAKE_COMMAND}" -E create_symlink "${folder}" "$<TARGET_FILE_DIR:${target}>/${name}")
  install(DIRECTORY "${folder}/" DESTINATION "${given_DESTINATION}/${name}" USE_SOURCE_PERMISSIONS)
endfunction()
