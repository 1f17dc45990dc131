cmake_minimum_required(VERSION 3.16)
project(bags CXX)

find_package(opwright 0.3 REQUIRED)

add_executable(bags bags.cc)
target_link_libraries(bags PRIVATE opwright::opwright)
