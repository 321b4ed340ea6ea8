/** Fires "back" when the application answers again after a request that it did not answer. */
export const connection = new EventTarget();
let lost = false;

/** A request failed. The status is 0 if the application did not answer. */
class RequestFailure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Sends a request and resolves to the reply's text. A refusal rejects with the detail of its problem. */
export const send = async (method, url, options) => (await exchange(method, url, options)).responseText;

/** As send, but resolves to the whole reply. */
export function exchange(method, url, { body, headers = {}, onProgress, signal, timeout = 0 } = {}) {
  // Unlike fetch, XMLHttpRequest reports the progress of an upload.
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.timeout = timeout;
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);

    const abort = () => request.abort();
    signal?.addEventListener('abort', abort);
    request.onloadend = () => signal?.removeEventListener('abort', abort);
    request.onabort = () => reject(signal?.reason);

    request.onerror = request.ontimeout = () => {
      lost = true;
      reject(new RequestFailure(0, 'The application does not answer.'));
    };
    request.onload = () => {
      if (lost) {
        lost = false;
        connection.dispatchEvent(new Event('back'));
      }
      if (request.status < 300) resolve(request);
      else reject(new RequestFailure(request.status, detail(request)));
    };
    request.send(body);
  });
}

function detail(request) {
  const detailed = request.getResponseHeader('Content-Type')?.startsWith('application/problem+json');
  return detailed ? JSON.parse(request.responseText).detail : `The server answered ${request.status}.`;
}
