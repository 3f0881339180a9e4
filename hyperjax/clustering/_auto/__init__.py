"""The policy by which `cluster` chooses among the algorithms, which hold none of their own.

1. The candidates are k-means on a spectral embedding, plain and diffused, with the edges as given
   and with each size weighted by its signal; and Louvain, where the groups are many.
2. The partition that describes the edges in the fewest nats wins, which also sets an open count;
   a small group is then split if its own edges fall into nearly separate halves.
3. Where attraction does not explain the edges, the Bethe Hessian looks for weaker groups, and for
   groups that repel.
4. Where the hypergraph is locally a tree, belief propagation starts from the winner, and replaces
   it if it explains the edges better.
5. Known labels are diffused, regressed on the embedding and propagated, and held-out ones choose.
"""
