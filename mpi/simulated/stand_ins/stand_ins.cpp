#include "pollab/mpi/simulated/stand_ins/stand_ins.hpp"

#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {

StandIns stand_ins_for(const ElfFile& program) {
  StandIns all;
  for (StandInTable table :
       {calendar_stand_ins(), ending_stand_ins(), heap_stand_ins(program), identity_stand_ins(),
        inseparable_stand_ins(), parsing_stand_ins(), random_stand_ins(), setting_stand_ins(),
        signal_stand_ins(), stream_stand_ins(), thread_stand_ins(), time_stand_ins(),
        timed_wait_stand_ins()})
    all.for_program.merge(table);
  all.for_every_library = replaced_allocator_stand_ins(program);
  all.for_program.merge(StandInTable{all.for_every_library});
  all.for_its_libraries = all.for_program;
  // These go by who calls them, and the loader knows every library, but no copy of the program.
  all.for_program.merge(loader_stand_ins());
  // What std::thread and std::fstream call.
  for (const char* name : {"pthread_create", "fopen64"})
    all.for_cxx_library.insert(*all.for_program.find(name));
  return all;
}

}  // namespace pollab::mpi
