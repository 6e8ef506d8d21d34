cmake_minimum_required(VERSION 3.21)
project(embed LANGUAGES CXX)

find_package(pollab 0.1 REQUIRED)

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE pollab::engine)
