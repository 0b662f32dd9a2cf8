// Waiting, in milliseconds.

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The wait in a loop, which other code can end early. */
export class Pause {
  cutShort = () => {};

  take(milliseconds) {
    return new Promise((resolve) => {
      this.cutShort = resolve;
      setTimeout(resolve, milliseconds);
    });
  }
}
