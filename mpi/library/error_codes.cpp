#include "pollab/mpi/library/error_codes.hpp"

#include <cstring>

#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {

int ErrorCodes::add_class() {
  last_class_ = next_code();
  added_.push_back({last_class_});
  return last_class_;
}

int ErrorCodes::add_code(int error_class) {
  if (class_of(error_class) != error_class)
    fail(MPI_ERR_ARG, "{} is not an error class", error_class);
  added_.push_back({error_class});
  return next_code() - 1;
}

void ErrorCodes::set_text(int code, const char* text) {
  if (!is_added(code)) fail(MPI_ERR_ARG, "the program has not added the error code {}", code);
  if (std::strlen(text) > MPI_MAX_ERROR_STRING)
    fail(MPI_ERR_ARG, "an error's text has at most {} characters", MPI_MAX_ERROR_STRING);
  added_[index_of(code)].text = text;
}

int ErrorCodes::class_of(int code) const {
  if (is_added(code)) return added_[index_of(code)].error_class;
  return describe_error(code).empty() ? MPI_ERR_UNKNOWN : code;
}

std::string ErrorCodes::describe(int code) const {
  if (is_added(code)) return added_[index_of(code)].text;
  const std::string_view known = describe_error(code);
  return known.empty() ? fmt::format("MPI_ERR_UNKNOWN: error {} of the program's own", code)
                       : std::string{known};
}

}  // namespace pollab::mpi
