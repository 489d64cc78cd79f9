"""Starts a head and one more node on loopback, each with a temporary folder of its own.

Prints the address. A line on standard input kills the second node, and the end of the input stops the cluster.
"""

import os
import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster = Cluster()
    shared = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
    try:
        for name, own in (("a", {"include_dashboard": False}), ("b", {})):
            folder = f"{sys.argv[1]}/{name}"
            os.makedirs(f"{folder}/ray")
            os.environ["TMPDIR"] = folder
            node = cluster.add_node(**shared, **own)
        print("address", cluster.address, flush=True)
        for _ in sys.stdin:
            cluster.remove_node(node, allow_graceful=False)
    finally:
        cluster.shutdown()
