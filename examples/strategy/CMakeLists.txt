cmake_minimum_required(VERSION 3.21)
project(neighbours LANGUAGES CXX)

find_package(pollab 0.1 REQUIRED)

add_library(neighbours MODULE neighbours.cpp)
target_link_libraries(neighbours PRIVATE pollab::engine)
