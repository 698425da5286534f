// An ordinary program: what it prints and returns is compared with the native build's.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; char *word; };
static const char *words[] = {"pear", "fig", "", "quince", "apple"};
volatile int three = 3;  // keeps -O2 from working it all out

int main(void) {
  struct node *list = NULL;
  for (int i = 0; i < three + 2; i++) {
    struct node *node = malloc(sizeof *node);
    node->word = strdup(words[i]);
    node->next = list;
    list = node;
  }
  char *line = calloc(1, 1);
  for (struct node *next; list; list = next) {
    line = realloc(line, strlen(line) + strlen(list->word) + 2);
    strcat(strcat(line, list->word), ",");
    printf("[%-7s|%7.3s] %d %d\n", list->word, list->word, strcmp(list->word, "fig") > 0, !strncmp(list->word, "pe", 2));
    next = list->next;
    free(list->word);
    free(list);
  }
  puts(line);
  printf("%s %s %s %d\n", strchr(line, 'q'), strrchr(line, 'p'), strstr(line, "fig"), !strchr(line, 'z'));
  printf("%td %d %d\n", (char *)memchr(line, ',', 9) - line, memcmp(line, "applf", three + 2) < 0, !memcmp(line, "app", three));
  char buffer[32];
  memset(buffer, 'x', sizeof buffer);
  strncpy(buffer, line, three);
  strcpy(buffer + 5, words[three]);
  memmove(buffer + 1, buffer, 12);
  for (char *at = strncat(buffer, line, three); *at; at++) putchar(*at);
  printf("\n%d %s\n", snprintf(buffer, 4, "%d", 123456 * three), buffer);
  sprintf(buffer, "%s", words[three]);
  printf("%s %d %u %ld %llu %zu %hhd %hu\n", buffer, -three, -three, -5L * three, -1ULL, sizeof buffer, 200, -1);
  printf("%5d|%-5d|%05d|%+d|% d|%.3d|%x|%#X|%#x|%o|%c|%%\n", three, three, -three, three, three, three, -1, 255, 0, 8, 'a');
  printf("%f %.2f %8.3e %g %g %.0f no newline", 1.0 / three, 2.675, 12345.678, 1e-5, 100000.0, 2.5);
  int length = strlen(line);
  free(line);
  free(NULL);
  return length;
}
