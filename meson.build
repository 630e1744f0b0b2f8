project('kcfa-fast', 'c', 'cython', meson_version: '>=1.1', default_options: ['buildtype=release'])

fs = import('fs')
cc = meson.get_compiler('c')
py = import('python').find_installation(pure: false)

add_project_arguments(
  '-Xboundscheck=False', '-Xwraparound=False', '-Xcdivision=True', '-Xinitializedcheck=False',
  '-Xauto_pickle=False', '-I' + meson.current_source_dir() / 'src',
  language: 'cython',
)
# Without errno and traps the compiler may vectorise square roots and selects; results do not change.
add_project_arguments(
  cc.get_supported_arguments('-fno-math-errno', '-fno-trapping-math', '-ffp-contract=fast'),
  language: 'c',
)

# Modules load in this order until a kernel is found, and the last one imports SciPy's LAPACK.
sources = [
  'image/pixels', 'image/filters', 'image/pyramid', 'image/biharmonic', 'methods/local/targets', 'methods/local/local',
  'image/lines', 'patches/patchmatch', 'image/resample', 'linalg/cell_regression', 'patches/similar',
  'methods/criminisi', 'linalg/pairwise', 'methods/clustered/clustered',
]
kernels = []
foreach source : sources
  kernels += fs.name(source)
endforeach

isa_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  # cpu.pyx checks for exactly these features.
  avx2 = ['-mavx2', '-mfma', '-mbmi']
  isa_flags += {'avx2': avx2, 'avx512': avx2 + ['-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq']}
endif

built = []
foreach isa, flags : isa_flags
  if isa in get_option('isas') and cc.has_multi_arguments(flags)
    built += isa
    foreach source : sources
      # Cython names a module after its file, so each instruction set compiles its own copy.
      name = fs.name(source) + '_' + isa
      py.extension_module(
        name, fs.copyfile('src' / source + '.pyx', name + '.pyx'),
        c_args: flags, include_directories: 'src', install: true, subdir: 'kcfa_fast/_compiled',
      )
    endforeach
  endif
endforeach

py.extension_module(
  'cpu', 'src/cpu.pyx',
  c_args: ['-DBUILT_ISAS="@0@"'.format(' '.join(built)), '-DBUILT_KERNELS="@0@"'.format(' '.join(kernels))],
  install: true, subdir: 'kcfa_fast/_compiled',
)

install_subdir('kcfa_fast', install_dir: py.get_install_dir())
