#include "pollab/mpi/simulated/image.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/mpi/simulated/fixed_thread_locals.hpp"
#include "pollab/mpi/simulated/process_state.hpp"

extern "C" void __register_frame(void* unwind_table);

namespace pollab::mpi {
namespace {

namespace fs = std::filesystem;

/// In the order of OptionVariables.
constexpr std::array<std::string_view, 4> option_names{"optind", "optarg", "opterr", "optopt"};

void check_call(bool succeeded, const char* name) {
  if (!succeeded) throw std::system_error{errno, std::generic_category(), name};
}

int memory_file(const std::string& name, std::size_t bytes) {
  const int file = memfd_create(fs::path{name}.filename().c_str(), MFD_CLOEXEC);
  check_call(file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0, "memfd_create");
  return file;
}

std::byte* map_shared(int file, std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  check_call(memory != MAP_FAILED, "mmap");
  return static_cast<std::byte*>(memory);
}

template <class T>
T& value_at(std::byte* base, std::uint64_t offset) {
  return *reinterpret_cast<T*>(base + offset);
}

/// Pointers in packed structures are not aligned.
std::uintptr_t read_word(const std::byte* place) {
  std::uintptr_t word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

void write_word(std::byte* place, std::uintptr_t word) {
  std::memcpy(place, &word, sizeof word);
}

/// The original is loaded from a file in memory, so the loader cannot tell where $ORIGIN is. This
/// spells it as the current folder, in as many bytes, and says whether there was any.
bool replace_origin(const ElfFile& file, std::byte* edited) {
  const Elf64_Shdr* strings = file.section(".dynstr");
  const std::string_view table =
      std::string_view{file.bytes()}.substr(strings->sh_offset, strings->sh_size);
  bool found = false;
  for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
    for (auto at = table.find(origin); at != table.npos; at = table.find(origin, at + 1)) {
      std::memcpy(edited + strings->sh_offset + at, "././././.", origin.size());
      found = true;
    }
  }
  return found;
}

/// Loads the program as a library that has no constructors or destructors. It may change folder.
void* load_original(const Executable& executable) {
  const std::string& bytes = executable.file->bytes();
  const int file = memory_file(executable.path, bytes.size());
  std::byte* edited = map_shared(file, bytes.size());
  std::memcpy(edited, bytes.data(), bytes.size());
  for (const Elf64_Dyn& entry : executable.file->dynamic()) {
    const auto offset =
        static_cast<std::size_t>(reinterpret_cast<const char*>(&entry) - bytes.data());
    Elf64_Xword& value = value_at<Elf64_Dyn>(edited, offset).d_un.d_val;
    if (entry.d_tag == DT_FLAGS_1) value &= ~Elf64_Xword{DF_1_PIE};
    if (entry.d_tag == DT_PREINIT_ARRAYSZ || entry.d_tag == DT_INIT_ARRAYSZ ||
        entry.d_tag == DT_FINI_ARRAYSZ)
      value = 0;
  }
  if (replace_origin(*executable.file, edited))
    fs::current_path(fs::canonical(executable.path).parent_path());
  munmap(edited, bytes.size());

  const std::string name = "/proc/self/fd/" + std::to_string(file);
  void* handle = dlopen(name.c_str(), RTLD_NOW);
  if (handle != nullptr) return handle;
  std::string cause = dlerror();
  if (cause.starts_with(name + ": ")) cause.erase(0, name.size() + 2);
  throw InputError{executable.path + " cannot be loaded: " + cause +
                   "; check that ldd finds its libraries"};
}

/// An ordinary executable, and not a shared object that can also start.
bool is_executable(const ElfFile& file) {
  return std::ranges::any_of(file.dynamic(), [](const Elf64_Dyn& entry) {
    return entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0;
  });
}

bool can_separate_thread_locals(const ElfFile& file, const Elf64_Phdr& segment) {
  if (is_executable(file)) return !fixed_thread_locals(segment).empty();
  const auto fixes_them = [](const Elf64_Dyn& entry) {
    return entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_STATIC_TLS) != 0;
  };
  return std::ranges::none_of(file.dynamic(), fixes_them) &&
         std::ranges::count(file.relocations(), "__tls_get_addr", &ElfFile::Relocation::symbol) > 0;
}

bool is_libtool_script(const std::string& path) {
  std::string start(256, '\0');
  std::ifstream{path}.read(start.data(), std::ssize(start));
  return start.find("temporary wrapper script") != start.npos;
}

void* find_in(const StandInTable& table, std::string_view symbol) {
  const auto found = table.find(symbol);
  return found != table.end() ? found->second : nullptr;
}

/// Where the loader would find a library for the program, if its own search path says.
std::string locate_library(const ElfFile& program, const fs::path& folder,
                           const std::string& name) {
  const auto expanded = [&](std::string path) {
    for (const char* origin : {"$ORIGIN", "${ORIGIN}"})
      boost::replace_all(path, origin, folder.string());
    return path;
  };
  if (name.find('/') != name.npos) return expanded(name);
  for (const std::int64_t tag : {DT_RUNPATH, DT_RPATH}) {
    for (const std::string& list : program.dynamic_strings(tag)) {
      std::istringstream folders{list};
      for (std::string one; std::getline(folders, one, ':');) {
        const std::string path = expanded(one) + "/" + name;
        if (!one.empty() && access(path.c_str(), F_OK) == 0) return path;
      }
    }
  }
  return name;
}

/// A sanitizer would object to reading the gaps that it keeps between variables.
[[gnu::no_sanitize_address]] void copy_unchecked(const volatile std::byte* from, std::size_t bytes,
                                                 std::byte* to) {
  for (std::size_t index = 0; index < bytes; ++index) to[index] = from[index];
}

}  // namespace

void Image::check(const Executable& executable) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError{executable.path + " " + cause +
                     ", so the simulator cannot load it; build it " +
                     "with pollab-mpicc or pollab-mpicxx" +
                     (executable.links_mpi() ? ", or add --backend shm" : "")};
  };
  if (!executable.file && is_libtool_script(executable.path)) {
    throw InputError{executable.path + " is a script of libtool's, so the simulator cannot load " +
                     "it; install the program, or run: libtool --mode=execute pollab exec ..."};
  }
  if (!executable.file) refuse("is not a compiled program");
  const ElfFile& file = *executable.file;
  if (!executable.built_for_pollab())
    refuse(executable.links_mpi() ? "was built against MPICH" : "was not built for pollab");
  if (!file.is_position_independent()) {
    throw InputError{executable.path + " was linked with -no-pie, so the simulator cannot load " +
                     "it; link it without that flag, or add --backend shm"};
  }
  if (!file.symbol("main")) {
    throw InputError{executable.path +
                     " shows no function main, so the simulator cannot load it; " +
                     "if it has one, build it without -fvisibility=hidden, or do not strip it"};
  }
  if (const Elf64_Phdr* segment = file.segment(PT_TLS);
      segment != nullptr && !can_separate_thread_locals(file, *segment))
    refuse("has thread-local variables at fixed addresses");
}

Image::Image(const Executable& executable, StandIns stand_ins)
    : path_(executable.path),
      file_(*executable.file),
      folder_(fs::canonical(path_).parent_path()),
      stand_ins_(std::move(stand_ins)) {
  for (const SharedLibrary& library : SharedLibrary::loaded()) {
    known_libraries_.insert(library.base);
    const auto redirect_with = [&](const StandInTable& table) {
      library.redirect([&](std::string_view symbol) { return find_in(table, symbol); });
    };
    if (library.is_named("libstdc++.")) redirect_with(stand_ins_.for_cxx_library);
    if (!stand_ins_.for_every_library.empty()) redirect_with(stand_ins_.for_every_library);
  }
  const fs::path folder = fs::current_path();
  handle_ = load_original(executable);
  link_map* loaded = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  dlinfo(handle_, RTLD_DI_TLS_MODID, &thread_local_module_);
  original_ = loaded->l_addr;
  known_libraries_.insert(original_);
  adopt_new_libraries();
  fs::current_path(folder);

  const ElfFile& file = *executable.file;
  const auto extent_of = [&](std::string_view name) {
    const Elf64_Shdr* section = file.section(name);
    return section != nullptr ? Extent{section->sh_addr, section->sh_size} : Extent{};
  };
  main_ = file.symbol("main").value();
  constructors_ = extent_of(".init_array");
  destructors_ = extent_of(".fini_array");
  unwind_table_ = extent_of(".eh_frame");
  if (const Elf64_Phdr* segment = file.segment(PT_TLS)) thread_locals_ = *segment;
  has_fixed_thread_locals_ = thread_locals_.p_memsz > 0 && is_executable(file);
  if (has_fixed_thread_locals_) ProcessState::watch(fixed_thread_locals(thread_locals_));
  take_snapshot(file, reinterpret_cast<const std::byte*>(original_));
}

void* Image::replacement(const StandInTable& table, std::string_view symbol) {
  imports_.emplace(symbol);
  if (!symbol.starts_with("MPI_") && !symbol.starts_with("PMPI_")) return find_in(table, symbol);
  // SimGrid's library has these names too, and the loader looks there first.
  const std::string name{symbol};
  if (void* own = dlsym(handle_, name.c_str())) return own;
  throw InputError{path_ + " needs " + name + ", which pollab does not implement"};
}

void Image::adopt_new_libraries() {
  for (const SharedLibrary& library : SharedLibrary::loaded()) {
    if (!known_libraries_.insert(library.base).second) continue;
    if (library.is_named("libmpich.so") || library.is_named("libmpi.so")) {
      throw InputError{path_ + " loads " + library.path + ", so the simulator cannot run it; " +
                       "build its libraries with pollab-mpicc or pollab-mpicxx"};
    }
    library.redirect(
        [&](std::string_view symbol) { return replacement(stand_ins_.for_its_libraries, symbol); });
    // Among them is the OpenMP library's record of the team that a thread is in.
    if (library.thread_local_bytes > 0) ProcessState::watch(library.thread_locals());
    library_globals.add(library);
  }
}

void* Image::find_import(const std::string& symbol) const {
  if (symbol.starts_with("MPI_")) return dlsym(handle_, ("P" + symbol).c_str());
  if (symbol.starts_with("PMPI_")) return dlsym(handle_, symbol.c_str());
  // Those would lead back to the program's own allocator.
  if (!stand_ins_.for_every_library.contains(symbol)) {
    if (void* stand_in = find_in(stand_ins_.for_program, symbol)) return stand_in;
  }
  return dlsym(dlsym(RTLD_DEFAULT, symbol.c_str()) != nullptr || file_.exported(symbol)
                   ? RTLD_DEFAULT
                   : handle_,
               symbol.c_str());
}

void* Image::open_library(const std::string& name, int flags) {
  const std::string path = locate_library(file_, folder_, name);
  // It stays, since its variables are watched. Binding late would look like a write to them.
  void* library = dlopen(path.c_str(), (flags & ~RTLD_LAZY) | RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) library = dlopen(path.c_str(), flags | RTLD_NODELETE);
  if (library != nullptr) adopt_new_libraries();
  return library;
}

void Image::take_snapshot(const ElfFile& file, const std::byte* original) {
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type == PT_LOAD) bytes_ = std::max(bytes_, segment.p_vaddr + segment.p_memsz);
  }
  // getopt's variables follow the program's own.
  bytes_ += -bytes_ % sizeof(void*);
  for (std::uint64_t& offset : option_variables_)
    offset = std::exchange(bytes_, bytes_ + sizeof(void*));

  snapshot_ = memory_file(path_, bytes_);
  std::byte* snapshot = map_shared(snapshot_, bytes_);
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type == PT_LOAD)
      copy_unchecked(original + segment.p_vaddr, segment.p_filesz, snapshot + segment.p_vaddr);
  }
  for (const ElfFile::Relocation& relocation : file.relocations()) relocate(relocation, snapshot);
  const OptionVariables options = Copy{*this, snapshot}.option_variables();
  *options.index = *options.reports_errors = 1;
  munmap(snapshot, bytes_);
}

void Image::relocate(const ElfFile::Relocation& relocation, std::byte* snapshot) {
  std::byte* place = snapshot + relocation.offset;
  const auto option = static_cast<std::size_t>(std::ranges::find(option_names, relocation.symbol) -
                                               option_names.begin());
  if (option < option_names.size() && relocation.copied_bytes > 0) {
    option_variables_[option] = relocation.offset;
  } else if (relocation.copied_bytes > 0) {
    imports_.emplace(relocation.symbol);
    copied_variables_.emplace(relocation.symbol, relocation.offset);
    const std::string name{relocation.symbol};
    const void* variable = dlsym(RTLD_DEFAULT, name.c_str());
    if (variable == nullptr) {
      throw InputError{path_ + " holds a library's variable " + name +
                       ", so the simulator cannot load it; compile it with -fPIC"};
    }
    std::memcpy(place, variable, relocation.copied_bytes);
  } else {
    if (option < option_names.size()) write_word(place, original_ + option_variables_[option]);
    if (const void* function = replacement(stand_ins_.for_program, relocation.symbol))
      write_word(place, reinterpret_cast<std::uintptr_t>(function));
    if (read_word(place) - original_ <= bytes_) inner_pointers_.push_back(relocation.offset);
  }
}

std::optional<Image::Copy> Image::copy() const {
  void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_NORESERVE, snapshot_, 0);
  if (memory == MAP_FAILED) return std::nullopt;
  auto* base = static_cast<std::byte*>(memory);
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(base) - original_;
  for (const std::uint64_t offset : inner_pointers_)
    write_word(base + offset, read_word(base + offset) + distance);
  if (unwind_table_.bytes > 0) __register_frame(base + unwind_table_.offset);
  return Copy{*this, base};
}

void Image::Copy::construct(int argc, char** argv) const {
  using Constructor = void (*)(int, char**, char**);
  const Extent table = image_->constructors_;
  for (std::uint64_t offset = 0; offset < table.bytes; offset += sizeof(Constructor))
    value_at<Constructor>(base_, table.offset + offset)(argc, argv, environ);
}

void Image::Copy::destruct() const {
  using Destructor = void (*)();
  const Extent table = image_->destructors_;
  for (std::uint64_t end = table.bytes; end > 0; end -= sizeof(Destructor))
    value_at<Destructor>(base_, table.offset + end - sizeof(Destructor))();
}

OptionVariables Image::Copy::option_variables() const {
  const auto& offsets = image_->option_variables_;
  return {&value_at<int>(base_, offsets[0]), &value_at<char*>(base_, offsets[1]),
          &value_at<int>(base_, offsets[2]), &value_at<int>(base_, offsets[3])};
}

void* Image::Copy::exported(std::string_view symbol) const {
  const std::optional<std::uint64_t> offset = image_->file_.exported(symbol);
  return offset ? base_ + *offset : nullptr;
}

void* Image::Copy::copied_variable(std::string_view symbol) const {
  const auto found = image_->copied_variables_.find(symbol);
  return found != image_->copied_variables_.end() ? base_ + found->second : nullptr;
}

std::byte* Image::Copy::make_thread_locals() const {
  const Elf64_Phdr& segment = image_->thread_locals_;
  void* block = nullptr;
  if (posix_memalign(&block, std::max(segment.p_align, alignof(std::max_align_t)),
                     segment.p_memsz) != 0)
    throw std::bad_alloc{};
  std::memset(block, 0, segment.p_memsz);
  return static_cast<std::byte*>(std::memcpy(block, base_ + segment.p_vaddr, segment.p_filesz));
}

void Image::Copy::reset_fixed_thread_locals() const {
  if (!image_->has_fixed_thread_locals_) return;
  const Elf64_Phdr& segment = image_->thread_locals_;
  std::memcpy(fixed_thread_locals(segment).data(), base_ + segment.p_vaddr, segment.p_filesz);
}

}  // namespace pollab::mpi
