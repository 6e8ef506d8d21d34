// The way from a program's call of an MPI function to the handler that records it.
#pragma once

#include <array>
#include <atomic>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <type_traits>
#include <utility>

#include "pollab/mpi/record/recorder.hpp"

namespace pollab::record {

/// Set from MPI_Init to MPI_Finalize.
inline std::atomic<Recorder*> running_recorder = nullptr;

/// A call that has not reached the library yet.
class Call {
 public:
  /// Those that the function does not have are zero, so one handler serves a call and its
  /// non-blocking form.
  using Words = std::array<Word, 13>;
  using Forwarder = int (*)(void* function, const Words& words);

  Call(const char* its_name, void* function, Forwarder forwarder, const Words& its_words)
      : name(its_name), words(its_words), function_(function), forwarder_(forwarder) {}

  /// Makes the call, and says whether it succeeded.
  bool forward();
  /// Runs the handler, unless nothing is being recorded or the library is calling itself.
  int handle(void (*handler)(Call&));
  [[nodiscard]] int result() const { return result_; }
  /// Has the library fill in `own`, if the program does not want the status.
  void ask_for_status(Word& status, SiteMpi::Status* own) const {
    if (status == recorder->mpi.status_ignore) status = reinterpret_cast<Word>(own);
  }

  const char* const name;
  Words words;
  Recorder* recorder = nullptr;

 private:
  void* function_;
  Forwarder forwarder_;
  int result_ = 0;
};

// Around time that the calling thread spends outside the calls that a replay makes.
void start_gap(Recorder& recorder);
void end_gap(Recorder& recorder);

template <std::size_t... index>
constexpr Call::Forwarder forwarder_of(std::index_sequence<index...> /*arguments*/) {
  return [](void* function, [[maybe_unused]] const Call::Words& words) {
    return reinterpret_cast<int (*)(decltype(Word{index})...)>(function)(words[index]...);
  };
}

/// A handler that takes a `Word&` may change what the library gets.
template <class Parameter>
Parameter argument(Call& call, std::size_t index) {
  Word& word = call.words[index];
  if constexpr (std::is_same_v<Parameter, Handle>) {
    return call.recorder->mpi.handle(word);
  } else if constexpr (std::is_pointer_v<Parameter>) {
    return reinterpret_cast<Parameter>(word);
  } else {
    return static_cast<Parameter>(word);
  }
}

template <class... Parameters>
void apply_handler(Call& call, void (*handler)(Call&, Parameters...)) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    handler(call, argument<Parameters>(call, index)...);
  }
  (std::index_sequence_for<Parameters...>{});
}

}  // namespace pollab::record

// Defines MPI_name, with a Call as `call`. PMPI_name is taken over too, since that is what Open
// MPI's Fortran bindings call.
#define POLLAB_DEFINE_MPI(name, arguments, ...)                                                   \
  extern "C"                                                                                      \
      [[gnu::visibility("default")]] int MPI_##name(BOOST_PP_ENUM_PARAMS(arguments, Word word)) { \
    static void* const function = find_in_library("PMPI_" #name);                                 \
    Call call{"MPI_" #name,                                                                       \
              function,                                                                           \
              forwarder_of(std::make_index_sequence<arguments>{}),                                \
              {BOOST_PP_ENUM_PARAMS(arguments, word)}};                                           \
    return __VA_ARGS__;                                                                           \
  }                                                                                               \
  extern "C" [[gnu::visibility("default"), gnu::alias("MPI_" #name)]] int PMPI_##name(            \
      BOOST_PP_ENUM_PARAMS(arguments, Word word))

#define POLLAB_INTERCEPT(name, arguments, ...) \
  POLLAB_DEFINE_MPI(name, arguments,           \
                    call.handle([](Call& own) { apply_handler(own, __VA_ARGS__); }))
