// allreduce [ROUNDS]: an MPI job whose every rank checks the sum of a megabyte from all ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 18 };

static int mine[COUNT], sums[COUNT];

int main(int argc, char **argv) {
    int rank, ranks, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < COUNT; i++)
        mine[i] = i + rank;
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--)
        MPI_Allreduce(mine, sums, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++)
        wrong += sums[i] != ranks * i + ranks * (ranks - 1) / 2;
    printf("rank %d of %d: %d wrong\n", rank, ranks, wrong);
    MPI_Finalize();
    return wrong != 0;
}
