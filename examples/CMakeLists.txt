find_package(CLI11 REQUIRED)

# These run millions of threads, which the simulator's checks would slow down too much.
upsweep_add_program(line_index UNCHECKED SOURCES line_index.cu)
upsweep_add_program(same_bits UNCHECKED SOURCES same_bits.cu)
upsweep_add_program(labs UNCHECKED SOURCES labs/labs.cu LIBRARIES CLI11::CLI11)

upsweep_add_program(state_space SOURCES state_space.cu)
upsweep_add_program(transmittance SOURCES transmittance.cu)
upsweep_add_program(recurrence SOURCES recurrence.cu)
upsweep_add_program(expert_routing SOURCES expert_routing.cu)
upsweep_add_program(filter_strings SOURCES filter_strings.cu)
upsweep_add_program(top_p SOURCES top_p.cu)
upsweep_add_program(depth_sort SOURCES depth_sort.cu)
upsweep_add_program(embedding_gradient SOURCES embedding_gradient.cu)
