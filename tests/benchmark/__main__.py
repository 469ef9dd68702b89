"""Print the benchmark's tables: `python tests/benchmark [SECTION ...]`. The default is all."""

import platform
import sys

import function_costs
from cold_start import measure_cold_start
from peers import compare_with_peers

SECTIONS = {
    "cold_start": measure_cold_start,
    "peers": compare_with_peers,
    "containers": function_costs.measure_containers,
    "other_inputs": function_costs.measure_other_inputs,
    "scaling": function_costs.measure_scaling,
    "dense_clusters": function_costs.measure_dense_clusters,
    "memory": function_costs.measure_memory,
}
print(f"Python {platform.python_version()} on {platform.platform()}")
for name in sys.argv[1:] or SECTIONS:
    SECTIONS[name]()
